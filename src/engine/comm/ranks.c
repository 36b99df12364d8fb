#include "engine/comm/ranks.h"

#include "engine/comm/transport.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct NbRanks {
    NbTransport *transport;
    NbRankInfo place;
    NbSent sent;
    NbStatus failure; /* known to all ranks, and kept until nb_ranks_agree */
    NbError failure_message;
    unsigned requested, granted; /* by this rank since the last reduction; and by any before that */
    bool has_reduced;            /* since the last request */
    bool raised_alarm;
    int64_t alarms_heard;
};

/* ---- Joining and leaving ---- */

static long number_in(const char *variable) {
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : 0;
}

/* How many processes an MPI launcher says that it started, or 0. */
static long launched_for_mpi(void) {
    static const char *const sizes[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "MV2_COMM_WORLD_SIZE"};
    long size = 0;
    for (size_t k = 0; size == 0 && k < NB_COUNT(sizes); k++) size = number_in(sizes[k]);
    return size;
}

/* They would each do the whole run, in the same folder. */
static NbStatus refuse_unjoined(long processes, NbError *error) {
    return nb_fail(
        error, NB_NO_RESOURCES,
        "%ld processes were started, but MPI cannot join them. To share one run, use srun --mpi=pmix, or "
        "the mpirun of the MPI that nbsim was built with; for separate runs, set NBSIM_MPI=off",
        processes);
}

NbStatus nbsim_ranks_join(NbRanks **ranks, NbError *error) {
    *ranks = NULL;
    const char *asked = getenv("NBSIM_MPI");
    bool insists = asked && *asked;
    if (insists && strcmp(asked, "off") == 0) return NB_OK;
    if (insists && strcmp(asked, "on") != 0)
        return nb_fail(error, NB_BAD_INPUT, "NBSIM_MPI is '%s'; expected on or off", asked);

    /* Starting MPI takes a good part of a second, so it is left alone unless a launcher has started several.
     */
    long for_mpi = launched_for_mpi(), processes = for_mpi ? for_mpi : number_in("SLURM_STEP_NUM_TASKS");
    bool can_join = for_mpi || getenv("PMIX_RANK");
    if (!insists && !can_join && processes > 1) return refuse_unjoined(processes, error);
    if (!insists && (!can_join || processes == 1)) return NB_OK;

    NbRanks *made = calloc(1, sizeof *made);
    if (!made) return nb_fail_memory(error);
    NbStatus status = nb_transport_open(&made->transport, &made->place, error);
    NbReduction nodes = {.sum = {made->place.rank_on_node == 0}};
    if (status == NB_OK) status = nb_ranks_reduce(made, &nodes, error);
    made->place.node_count = (int)nodes.sum[0];
    if (status == NB_OK && made->place.count > 1) {
        *ranks = made;
        return NB_OK;
    }
    if (made->transport) nb_transport_close(made->transport);
    free(made);
    return status == NB_OK && processes > 1 ? refuse_unjoined(processes, error) : status;
}

int nbsim_ranks_leave(NbRanks *ranks, int code) {
    if (!ranks) return code;
    NbCollective collective = {.reduction.most = {code}};
    nb_transport_all_reduce(ranks->transport, &collective);
    nb_transport_close(ranks->transport);
    free(ranks);
    return (int)collective.reduction.most[0];
}

NbRankInfo nbsim_ranks_info(const NbRanks *ranks) {
    return ranks ? ranks->place : (NbRankInfo){.count = 1, .count_on_node = 1, .node_count = 1};
}

int nb_rank(const NbRanks *ranks) {
    return ranks ? ranks->place.rank : 0;
}

int nb_rank_count(const NbRanks *ranks) {
    return ranks ? ranks->place.count : 1;
}

NbSlice nb_slice_of(const NbRanks *ranks, uint64_t items) {
    uint64_t rank = (uint64_t)nb_rank(ranks), count = (uint64_t)nb_rank_count(ranks);
    uint64_t each = items / count, left = items % count;
    return (NbSlice){rank * each + (rank < left ? rank : left), each + (rank < left)};
}

NbSent nb_ranks_sent(const NbRanks *ranks) {
    return ranks ? ranks->sent : (NbSent){0};
}

/* ---- Agreeing on a status ---- */

static void broadcast(NbRanks *ranks, int from, void *data, size_t bytes) {
    if (from != nb_rank(ranks)) nb_transport_receive(ranks->transport, from, data, bytes);
    for (int to = 0; from == nb_rank(ranks) && to < nb_rank_count(ranks); to++) {
        if (to != from) nb_transport_send(ranks->transport, to, data, bytes);
    }
    nb_transport_wait(ranks->transport);
}

/* `own` is this rank's status, and `error` its message. */
static NbStatus all_reduce(NbRanks *ranks, NbReduction *reduction, NbStatus own, NbError *error) {
    enum { STATUSES = 256 };
    if (ranks->failure == NB_OK) {
        int count = nb_rank_count(ranks);
        NbCollective collective = {*reduction, own ? (uint64_t)(count - nb_rank(ranks)) * STATUSES + own : 0,
                                   ranks->requested};
        if (own != NB_OK) nb_transport_withdraw(ranks->transport);
        nb_transport_all_reduce(ranks->transport, &collective);
        *reduction = collective.reduction;
        ranks->granted |= (unsigned)collective.requests;
        ranks->requested = 0;
        ranks->has_reduced = true;
        ranks->sent.collectives++;
        if (collective.failure == 0) return NB_OK;

        nb_transport_recover(ranks->transport);
        int first = count - (int)(collective.failure / STATUSES);
        ranks->failure = (NbStatus)(collective.failure % STATUSES);
        if (first == nb_rank(ranks)) ranks->failure_message = *error;
        broadcast(ranks, first, &ranks->failure_message, sizeof ranks->failure_message);
        /* An unstable run is no fault of the rank that noticed it, so only other failures name the rank. */
        if (first > 0 && ranks->failure != NB_RUN_FAILED)
            nb_error_prefix(&ranks->failure_message, "on rank %d", first);
    }
    *error = ranks->failure_message;
    return ranks->failure;
}

NbStatus nbsim_ranks_agree(NbRanks *ranks, NbStatus status, NbError *error) {
    if (!ranks) return status;
    status = all_reduce(ranks, &(NbReduction){0}, status, error);
    ranks->failure = NB_OK;
    ranks->granted = 0; /* the next run may be another */
    return status;
}

NbStatus nb_ranks_reduce(NbRanks *ranks, NbReduction *reduction, NbError *error) {
    return ranks ? all_reduce(ranks, reduction, NB_OK, error) : NB_OK;
}

static NbStatus check_status(NbRanks *ranks, NbError *error) {
    return nb_ranks_reduce(ranks, &(NbReduction){0}, error);
}

/* ---- Reducing ---- */

NbStatus nb_ranks_most(NbRanks *ranks, double *value, NbError *error) {
    NbReduction reduction = {{*value}};
    NB_TRY(nb_ranks_reduce(ranks, &reduction, error));
    *value = reduction.most[0];
    return NB_OK;
}

NbStatus nb_ranks_sum(NbRanks *ranks, int64_t *values, size_t count, NbError *error) {
    if (!ranks) return NB_OK;
    NbReduction reduction = {0};
    bool fits = count <= NB_REDUCTION_SIZE;
    if (fits) memcpy(reduction.sum, values, count * sizeof *values);
    NB_TRY(nb_ranks_reduce(ranks, &reduction, error));
    if (fits) {
        memcpy(values, reduction.sum, count * sizeof *values);
    } else {
        nb_transport_sum(ranks->transport, values, count);
        ranks->sent.collectives++;
    }
    return NB_OK;
}

NbStatus nb_ranks_enclose(NbRanks *ranks, double min[3], double max[3], NbError *error) {
    NbReduction reduction = {{-min[0], -min[1], -min[2], max[0], max[1], max[2]}};
    NB_TRY(nb_ranks_reduce(ranks, &reduction, error));
    for (int axis = 0; axis < 3; axis++) {
        min[axis] = -reduction.most[axis];
        max[axis] = reduction.most[3 + axis];
    }
    return NB_OK;
}

NbStatus nb_ranks_elect(NbRanks *ranks, double score, NbError *message, NbError *error) {
    if (!ranks) return NB_OK;
    NbError own = *message;
    double best = score;
    NB_TRY(nb_ranks_most(ranks, &best, error));
    double first = score == best ? -(double)nb_rank(ranks) : -INFINITY;
    NB_TRY(nb_ranks_most(ranks, &first, error));
    broadcast(ranks, (int)-first, &own, sizeof own);
    *message = own;
    return NB_OK;
}

NbStatus nb_ranks_request(NbRanks *ranks, unsigned *requests, bool at_once, NbError *error) {
    if (!ranks) return NB_OK;
    /* The cause of a request lasts until it is granted, and must not be answered twice. */
    ranks->requested |= *requests & ~ranks->granted;
    if (at_once || !ranks->has_reduced) NB_TRY(check_status(ranks, error));
    *requests = ranks->granted;
    ranks->granted = 0;
    ranks->has_reduced = false;
    return NB_OK;
}

/* ---- Moving items ---- */

/* No exchange may start once a failure is known, since nothing would end it. */
static NbStatus start_exchange(NbRanks *ranks, NbError *error) {
    return ranks && ranks->failure != NB_OK ? check_status(ranks, error) : NB_OK;
}

static void swap_with(NbRanks *ranks, int rank, const void *sent, size_t going, void *received,
                      size_t coming) {
    nb_transport_exchange_receive(ranks->transport, rank, received, coming);
    nb_transport_exchange_send(ranks->transport, rank, sent, going);
}

static void note_message(NbRanks *ranks, size_t bytes) {
    ranks->sent.bytes += bytes;
    ranks->sent.messages += bytes > 0;
}

/* If it is given up, the rank that failed is waiting in a reduction. */
static NbStatus finish_exchange(NbRanks *ranks, NbError *error) {
    return !ranks || nb_transport_finish_exchange(ranks->transport) ? NB_OK : check_status(ranks, error);
}

NbStatus nb_routes_create(NbRoutes *routes, const NbRanks *ranks, NbError *error) {
    size_t count = (size_t)nb_rank_count(ranks);
    *routes = (NbRoutes){calloc(2 * count, sizeof *routes->sent)};
    if (!routes->sent) return nb_fail_memory(error);
    routes->received = routes->sent + count;
    return NB_OK;
}

void nb_routes_free(NbRoutes *routes) {
    free(routes->sent);
    *routes = (NbRoutes){0};
}

NbStatus nb_routes_announce_among(NbRoutes *routes, NbRanks *ranks, const bool *partners, NbError *error) {
    NB_TRY(start_exchange(ranks, error));
    for (int rank = 0; partners && rank < nb_rank_count(ranks); rank++) {
        if (routes->sent[rank] > 0 && !partners[rank] && rank != nb_rank(ranks))
            return nb_fail(error, NB_RUN_FAILED, "rank %d does not expect items from rank %d. " NB_OWN_FAULT,
                           rank, nb_rank(ranks));
    }
    for (int rank = 0; rank < nb_rank_count(ranks); rank++) {
        uint64_t *sent = &routes->sent[rank], *received = &routes->received[rank];
        *received = rank == nb_rank(ranks) ? *sent : 0;
        if (rank == nb_rank(ranks) || (partners && !partners[rank])) continue;
        swap_with(ranks, rank, sent, sizeof *sent, received, sizeof *received);
        if (partners) note_message(ranks, sizeof *sent);
    }
    NB_TRY(finish_exchange(ranks, error));
    if (ranks && !partners) ranks->sent.collectives++;
    routes->sent_total = routes->received_total = 0;
    for (int rank = 0; rank < nb_rank_count(ranks); rank++) {
        routes->sent_total += routes->sent[rank];
        routes->received_total += routes->received[rank];
    }
    return NB_OK;
}

NbStatus nb_routes_announce(NbRoutes *routes, NbRanks *ranks, NbError *error) {
    return nb_routes_announce_among(routes, ranks, NULL, error);
}

NbStatus nb_ranks_exchange(NbRanks *ranks, const NbRoutes *routes, size_t item_bytes, const void *sent,
                           void *received, NbError *error) {
    NB_TRY(start_exchange(ranks, error));
    size_t out = 0, in = 0;
    for (int rank = 0; rank < nb_rank_count(ranks); rank++) {
        size_t going = routes->sent[rank] * item_bytes, coming = routes->received[rank] * item_bytes;
        const char *from = going ? (const char *)sent + out : NULL;
        char *to = coming ? (char *)received + in : NULL;
        if (rank != nb_rank(ranks)) {
            swap_with(ranks, rank, from, going, to, coming);
            note_message(ranks, going);
        } else if (from && to) {
            memcpy(to, from, going);
        }
        out += going;
        in += coming;
    }
    return finish_exchange(ranks, error);
}

static NbStatus gather_along(NbRanks *ranks, NbRoutes *routes, const void *items, size_t count,
                             size_t item_bytes, NbGathered *gathered, NbError *error) {
    for (int rank = 0; rank < nb_rank_count(ranks); rank++) routes->sent[rank] = count;
    NB_TRY(nb_routes_announce(routes, ranks, error));
    char *all = malloc(routes->received_total * item_bytes + 1);
    *gathered = (NbGathered){all};
    if (!all) return nb_fail_memory(error);
    for (int rank = 0; rank < nb_rank_count(ranks); rank++) {
        char *place = all + gathered->count * item_bytes;
        if (rank == nb_rank(ranks)) {
            gathered->first_own = gathered->count;
            if (count) memcpy(place, items, count * item_bytes);
        } else {
            swap_with(ranks, rank, items, count * item_bytes, place, routes->received[rank] * item_bytes);
        }
        gathered->count += routes->received[rank];
    }
    if (ranks) ranks->sent.collectives++;
    return finish_exchange(ranks, error);
}

NbStatus nb_ranks_gather(NbRanks *ranks, const void *items, size_t count, size_t item_bytes,
                         NbGathered *gathered, NbError *error) {
    NbRoutes routes;
    NB_TRY(nb_routes_create(&routes, ranks, error));
    NbStatus status = gather_along(ranks, &routes, items, count, item_bytes, gathered, error);
    nb_routes_free(&routes);
    return status;
}

NbStatus nb_ranks_hand_in(NbRanks *ranks, int from, void *data, size_t bytes, NbError *error) {
    NB_TRY(check_status(ranks, error));
    if (nb_rank(ranks) == from) nb_transport_send(ranks->transport, 0, data, bytes);
    if (nb_leads(ranks)) nb_transport_receive(ranks->transport, from, data, bytes);
    nb_transport_wait(ranks->transport);
    return NB_OK;
}

/* ---- Alarms ---- */

void nb_ranks_raise_alarm(NbRanks *ranks) {
    if (!ranks || ranks->raised_alarm) return;
    ranks->raised_alarm = true;
    for (int to = 0; to < nb_rank_count(ranks); to++) {
        if (to != nb_rank(ranks)) nb_transport_signal(ranks->transport, to);
    }
}

bool nb_ranks_alarmed(NbRanks *ranks) {
    if (!ranks) return false;
    ranks->alarms_heard += nb_transport_take_signal(ranks->transport);
    return ranks->alarms_heard > 0;
}

NbStatus nb_ranks_settle_alarms(NbRanks *ranks, NbError *error) {
    if (!ranks) return NB_OK;
    int64_t raised = ranks->raised_alarm;
    NB_TRY(nb_ranks_sum(ranks, &raised, 1, error));
    while (ranks->alarms_heard < raised - ranks->raised_alarm) nb_ranks_alarmed(ranks);
    ranks->raised_alarm = false;
    ranks->alarms_heard = 0;
    return NB_OK;
}
