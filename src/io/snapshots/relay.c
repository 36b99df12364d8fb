#include "io/snapshots/relay.h"

#include <stdlib.h>

static bool give(NbRowFeed *feed, const NbArray *whole, size_t rank, NbArray *piece) {
    NbRelay *relay = (NbRelay *)feed;
    if (relay->status != NB_OK) return false;
    *piece = (NbArray){whole->name, whole->element, relay->rows_of[rank], whole->columns, whole->data};
    size_t bytes = piece->rows * nb_array_row_bytes(piece);
    if (rank == 0) {
        relay->checksum = (NbChecksum){0};
    } else {
        void *room = nb_scratch_reserve(&relay->room, bytes, 1);
        piece->data = room;
        relay->status = room ? nb_ranks_hand_in(relay->ranks, (int)rank, room, bytes, &relay->error)
                             : nb_fail_memory(&relay->error);
    }
    if (relay->status == NB_OK && relay->keeps_checksum)
        nb_checksum_add(&relay->checksum, piece->data, bytes);
    return relay->status == NB_OK;
}

NbStatus nb_relay_open(NbRelay *relay, NbRanks *ranks, size_t own_rows, NbError *error) {
    *relay = (NbRelay){{(size_t)nb_rank_count(ranks), give}, ranks};
    NbGathered all = {0};
    NbStatus status = nb_ranks_gather(ranks, &own_rows, 1, sizeof own_rows, &all, error);
    relay->rows_of = all.items;
    for (size_t rank = 0; status == NB_OK && rank < all.count; rank++) relay->rows += relay->rows_of[rank];
    return status;
}

NbStatus nb_relay_close(NbRelay *relay, NbStatus status, NbError *error) {
    free(relay->rows_of);
    nb_scratch_free(&relay->room);
    if (relay->status == NB_OK) return status;
    *error = relay->error;
    return relay->status;
}

NbArray nb_relay_whole(NbRelay *relay, const NbArray *own) {
    NbArray whole = *own;
    whole.rows = relay->rows;
    whole.feed = &relay->feed;
    return whole;
}

NbStatus nb_relay_serve(NbRelay *relay, const NbArray *own, NbError *error) {
    for (int rank = 1; rank < nb_rank_count(relay->ranks); rank++)
        NB_TRY(nb_ranks_hand_in(relay->ranks, rank, (void *)own->data, own->rows * nb_array_row_bytes(own),
                                error));
    return NB_OK;
}
