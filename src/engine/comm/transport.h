/* The few calls that ranks.c is built on: by MPI, or in a build without it by alone.c. MPI ends the job
 * if one fails. */
#pragma once

#include "base/error.h"
#include "engine/comm/reduction.h"

typedef struct NbTransport NbTransport;

/* Fills in all of `place` but `node_count`. */
NbStatus nb_transport_open(NbTransport **transport, NbRankInfo *place, NbError *error);
void nb_transport_close(NbTransport *transport);

/* What every all-reduce carries. */
typedef struct {
    NbReduction reduction;
    uint64_t failure;  /* the largest; 0 if there is none */
    uint64_t requests; /* the union of these bits */
} NbCollective;

void nb_transport_all_reduce(NbTransport *transport, NbCollective *collective);
void nb_transport_sum(NbTransport *transport, int64_t *values, size_t count);

/* These only start; `nb_transport_wait` ends all that were started. */
void nb_transport_send(NbTransport *transport, int to, const void *data, size_t bytes);
void nb_transport_receive(NbTransport *transport, int from, void *data, size_t bytes);
void nb_transport_wait(NbTransport *transport);

/* ---- Exchanges: messages between ranks that do not know whether the other has failed ---- */

void nb_transport_exchange_send(NbTransport *transport, int to, const void *data, size_t bytes);
void nb_transport_exchange_receive(NbTransport *transport, int from, void *data, size_t bytes);

/* Every rank calls it for every exchange, even with no messages. It returns false if a rank failed before
 * this exchange. The messages' memory must then last until `nb_transport_recover`. */
bool nb_transport_finish_exchange(NbTransport *transport);

/* Tells the others that this rank will take part in no further exchange. */
void nb_transport_withdraw(NbTransport *transport);

/* All ranks call it once one has withdrawn. It leaves no message under way. */
void nb_transport_recover(NbTransport *transport);

/* ---- Signals ---- */

/* An empty message, for which no receive need be posted. Each must be taken before the transport closes. */
void nb_transport_signal(NbTransport *transport, int to);
bool nb_transport_take_signal(NbTransport *transport);
