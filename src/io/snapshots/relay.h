/* Arrays of which each rank has some rows. The first rank writes them, and holds one other's rows at a time.
 */
#pragma once

#include "base/array.h"
#include "base/checksum.h"
#include "base/scratch.h"
#include "engine/comm/ranks.h"

typedef struct {
    NbRowFeed feed; /* first, so that a feed is also its relay */
    NbRanks *ranks;
    size_t rows, *rows_of; /* of all ranks, and of each */
    bool keeps_checksum;
    NbChecksum checksum; /* of the array that was fed last */
    NbScratch room;
    NbStatus status;
    NbError error;
} NbRelay;

/* Close it whether or not this succeeds. */
NbStatus nb_relay_open(NbRelay *relay, NbRanks *ranks, size_t own_rows, NbError *error);

/* Returns its own failure if it had one, and else `status`. */
NbStatus nb_relay_close(NbRelay *relay, NbStatus status, NbError *error);

/* The first rank writes what this gives, while each of the others serves its rows of the same array. */
NbArray nb_relay_whole(NbRelay *relay, const NbArray *own);
NbStatus nb_relay_serve(NbRelay *relay, const NbArray *own, NbError *error);
