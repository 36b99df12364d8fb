/* The few calls that ranks.c is built on: by MPI, or in a build without it by alone.c. MPI ends the job
 * if one fails. */
#pragma once

#include "base/error.h"
#include "engine/comm/reduction.h"

typedef struct NbTransport NbTransport;

/* Fills in all of `place` but `node_count`. */
NbStatus nb_transport_open(NbTransport **transport, NbRankInfo *place, NbError *error);
void nb_transport_close(NbTransport *transport);

/* What the all-reduce at the start of every collective carries. */
typedef struct {
    NbReduction reduction;
    uint64_t failure; /* the largest; 0 if there is none */
} NbCollective;

void nb_transport_all_reduce(NbTransport *transport, NbCollective *collective);
void nb_transport_sum(NbTransport *transport, int64_t *values, size_t count);

/* An all-to-all of one count for each rank. */
void nb_transport_all_to_all(NbTransport *transport, const uint64_t *sent, uint64_t *received);

/* These only start; `nb_transport_wait` ends all that were started. */
void nb_transport_send(NbTransport *transport, int to, const void *data, size_t bytes);
void nb_transport_receive(NbTransport *transport, int from, void *data, size_t bytes);
void nb_transport_wait(NbTransport *transport);

/* An empty message, for which no receive need be posted. Each must be taken before the transport closes. */
void nb_transport_signal(NbTransport *transport, int to);
bool nb_transport_take_signal(NbTransport *transport);
