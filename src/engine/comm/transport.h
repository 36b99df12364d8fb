/* The few calls that ranks.c is built on: by MPI, or in a build without it by alone.c. MPI ends the job
 * if one fails. */
#pragma once

#include "engine/comm/ranks.h"

typedef struct NbTransport NbTransport;

/* Fills in all of `place` but `node_count`. */
NbStatus nb_transport_open(NbTransport **transport, NbRankInfo *place, NbError *error);
void nb_transport_close(NbTransport *transport);

typedef struct {
    NbReduction tally;
    uint64_t failure; /* the largest; 0 if there is none */
} NbMeeting;

void nb_transport_meet(NbTransport *transport, NbMeeting *meeting);
void nb_transport_sum(NbTransport *transport, int64_t *values, size_t count);

/* A count for each rank, both ways. */
void nb_transport_announce(NbTransport *transport, const uint64_t *sent, uint64_t *received);

/* These only start; `nb_transport_wait` ends all that were started. */
void nb_transport_send(NbTransport *transport, int to, const void *data, size_t bytes);
void nb_transport_receive(NbTransport *transport, int from, void *data, size_t bytes);
void nb_transport_wait(NbTransport *transport);

/* A message without content, which needs no rank to be waiting for it. Each must be taken before the close.
 */
void nb_transport_ring(NbTransport *transport, int to);
bool nb_transport_take_ring(NbTransport *transport);
