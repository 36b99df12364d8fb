/* All MPI calls. */
#include "engine/comm/transport.h"

#include "base/wall_clock.h"

#include <mpi.h>
#include <sched.h>
#include <stdlib.h>

enum { TAG_DATA, TAG_SIGNAL, TAG_EXCHANGE, TAG_WITHDRAWAL };

/* MPI counts in ints, so what is larger goes in pieces. */
#define LARGEST_PIECE ((size_t)1 << 30)

/* A wait yields at first, and then sleeps for a share of the time waited so far. Times are in seconds. */
#define YIELDS_FOR 2e-2
#define NAP_SHARE (1.0 / 32)
#define LONGEST_NAP 5e-3

#define NEVER UINT64_MAX

typedef struct {
    MPI_Request *items;
    int count;
} Requests;

/* What a rank has done toward another since the last recovery. */
typedef struct {
    uint64_t messages, withdrawals;
} Traffic;

struct NbTransport {
    MPI_Comm world;
    MPI_Datatype collective;
    MPI_Op merge;
    bool owns_mpi;
    int rank, ranks;
    int capacity;    /* of each list of requests */
    Requests agreed; /* that all ranks are known to take part in */

    /* Of exchanges. */
    Requests sends, receives;
    int *sources; /* of those receives */
    Traffic *sent, *received, *due;
    uint64_t exchanges; /* that this rank has finished */
    uint64_t last;      /* the fewest that a rank had finished when it withdrew, or NEVER */
};

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

// NOLINTNEXTLINE(readability-non-const-parameter): MPI gives the signature
static void merge_collectives(void *other, void *merged, int *count, MPI_Datatype *type) {
    (void)type;
    const NbCollective *from = other;
    for (NbCollective *to = merged; to < (NbCollective *)merged + *count; to++, from++) {
        to->failure = larger(to->failure, from->failure);
        to->requests |= from->requests;
        for (int k = 0; k < NB_REDUCTION_SIZE; k++) {
            if (from->reduction.most[k] > to->reduction.most[k])
                to->reduction.most[k] = from->reduction.most[k];
            to->reduction.sum[k] += from->reduction.sum[k];
        }
    }
}

static void find_place(MPI_Comm world, NbRankInfo *place) {
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_rank(world, &place->rank);
    MPI_Comm_size(world, &place->count);
    MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, place->rank, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place->rank_on_node);
    MPI_Comm_size(node, &place->count_on_node);
    MPI_Comm_free(&node);
}

/* The driver and the writer have threads of their own, though only the one that joined calls MPI. */
static NbStatus check_threads(bool owns_mpi, NbError *error) {
    int level = MPI_THREAD_SINGLE, is_main = 0;
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&is_main);
    if (level >= (is_main ? MPI_THREAD_FUNNELED : MPI_THREAD_SERIALIZED)) return NB_OK;
    if (owns_mpi) MPI_Finalize();
    return nb_fail(error, NB_NO_RESOURCES, "nbsim has threads, so it needs %s, which MPI has not granted; %s",
                   is_main ? "MPI_THREAD_FUNNELED" : "MPI_THREAD_SERIALIZED",
                   owns_mpi ? "use an MPI that was built with thread support"
                            : "ask for it with MPI_Init_thread");
}

static void release(NbTransport *transport) {
    free(transport->agreed.items);
    free(transport->sources);
    free(transport->sent);
    free(transport);
}

static NbTransport *allocate(const NbRankInfo *place) {
    /* A send and a receive for each rank, and further pieces for a terabyte. */
    size_t ranks = (size_t)place->count, capacity = 2 * ranks + 1024;
    NbTransport *made = malloc(sizeof *made);
    if (!made) return NULL;
    *made = (NbTransport){.rank = place->rank,
                          .ranks = place->count,
                          .capacity = (int)capacity,
                          .agreed = {calloc(3 * capacity, sizeof(MPI_Request))},
                          .sources = calloc(capacity, sizeof(int)),
                          .sent = calloc(3 * ranks, sizeof(Traffic)),
                          .last = NEVER};
    if (!made->agreed.items || !made->sources || !made->sent) {
        release(made);
        return NULL;
    }
    made->sends.items = made->agreed.items + capacity;
    made->receives.items = made->sends.items + capacity;
    made->received = made->sent + ranks;
    made->due = made->received + ranks;
    return made;
}

NbStatus nb_transport_open(NbTransport **transport, NbRankInfo *place, NbError *error) {
    int started = 0, threads = 0;
    MPI_Initialized(&started);
    if (!started && MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threads) != MPI_SUCCESS)
        return nb_fail(error, NB_NO_RESOURCES, "MPI failed to start; set NBSIM_MPI=off to run without it");
    NB_TRY(check_threads(!started, error));
    find_place(MPI_COMM_WORLD, place);
    NbTransport *made = allocate(place);
    if (!made) return nb_fail_memory(error);
    made->owns_mpi = !started;
    MPI_Comm_dup(MPI_COMM_WORLD, &made->world);
    MPI_Comm_set_errhandler(made->world, MPI_ERRORS_ARE_FATAL);
    MPI_Type_contiguous(sizeof(NbCollective), MPI_BYTE, &made->collective);
    MPI_Type_commit(&made->collective);
    MPI_Op_create(merge_collectives, true, &made->merge);
    *transport = made;
    return NB_OK;
}

void nb_transport_close(NbTransport *transport) {
    MPI_Op_free(&transport->merge);
    MPI_Type_free(&transport->collective);
    MPI_Comm_free(&transport->world);
    if (transport->owns_mpi) MPI_Finalize();
    release(transport);
}

/* ---- Waiting ---- */

/* MPI's own wait would spin, and take a core from a CPU device's threads. */
static void pause_since(double start) {
    double waited = nb_wall_seconds() - start, nap = waited * NAP_SHARE;
    if (waited < YIELDS_FOR) {
        sched_yield();
    } else {
        nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * (nap < LONGEST_NAP ? nap : LONGEST_NAP))}, NULL);
    }
}

/* If they are, it forgets them. */
static bool are_done(Requests *requests) {
    int done = 0;
    MPI_Testall(requests->count, requests->items, &done, MPI_STATUSES_IGNORE);
    if (done) requests->count = 0;
    return done;
}

static void wait_for(Requests *requests) {
    for (double start = nb_wall_seconds(); !are_done(requests);) pause_since(start);
}

void nb_transport_wait(NbTransport *transport) {
    wait_for(&transport->agreed);
}

/* ---- What all ranks are known to take part in ---- */

static MPI_Request *next_request(NbTransport *transport) {
    if (transport->agreed.count == transport->capacity) nb_transport_wait(transport);
    return &transport->agreed.items[transport->agreed.count++];
}

static int piece_of(size_t left) {
    return (int)(left < LARGEST_PIECE ? left : LARGEST_PIECE);
}

void nb_transport_all_reduce(NbTransport *transport, NbCollective *collective) {
    MPI_Iallreduce(MPI_IN_PLACE, collective, 1, transport->collective, transport->merge, transport->world,
                   next_request(transport));
    nb_transport_wait(transport);
}

void nb_transport_sum(NbTransport *transport, int64_t *values, size_t count) {
    for (size_t done = 0; done < count; done += LARGEST_PIECE)
        MPI_Iallreduce(MPI_IN_PLACE, values + done, piece_of(count - done), MPI_INT64_T, MPI_SUM,
                       transport->world, next_request(transport));
    nb_transport_wait(transport);
}

void nb_transport_send(NbTransport *transport, int to, const void *data, size_t bytes) {
    for (size_t done = 0; done < bytes; done += LARGEST_PIECE)
        MPI_Isend((const char *)data + done, piece_of(bytes - done), MPI_BYTE, to, TAG_DATA, transport->world,
                  next_request(transport));
}

void nb_transport_receive(NbTransport *transport, int from, void *data, size_t bytes) {
    for (size_t done = 0; done < bytes; done += LARGEST_PIECE)
        MPI_Irecv((char *)data + done, piece_of(bytes - done), MPI_BYTE, from, TAG_DATA, transport->world,
                  next_request(transport));
}

/* ---- Exchanges ---- */

/* An exchange cannot wait for part of its messages, since they may never be matched. */
static MPI_Request *next_in_exchange(NbTransport *transport, Requests *requests) {
    if (requests->count == transport->capacity) MPI_Abort(transport->world, NB_NO_RESOURCES);
    return &requests->items[requests->count++];
}

void nb_transport_exchange_send(NbTransport *transport, int to, const void *data, size_t bytes) {
    for (size_t done = 0; done < bytes; done += LARGEST_PIECE) {
        MPI_Isend((const char *)data + done, piece_of(bytes - done), MPI_BYTE, to, TAG_EXCHANGE,
                  transport->world, next_in_exchange(transport, &transport->sends));
        transport->sent[to].messages++;
    }
}

void nb_transport_exchange_receive(NbTransport *transport, int from, void *data, size_t bytes) {
    for (size_t done = 0; done < bytes; done += LARGEST_PIECE) {
        MPI_Irecv((char *)data + done, piece_of(bytes - done), MPI_BYTE, from, TAG_EXCHANGE, transport->world,
                  next_in_exchange(transport, &transport->receives));
        transport->sources[transport->receives.count - 1] = from;
        transport->received[from].messages++;
    }
}

static void take_withdrawal(NbTransport *transport, int from) {
    uint64_t finished = 0;
    MPI_Recv(&finished, 1, MPI_UINT64_T, from, TAG_WITHDRAWAL, transport->world, MPI_STATUS_IGNORE);
    transport->received[from].withdrawals++;
    if (finished < transport->last) transport->last = finished;
}

/* One that the failed rank had finished is finished here too, so that timing does not decide which ranks get
 * far enough to find a fault of their own. */
bool nb_transport_finish_exchange(NbTransport *transport) {
    for (double start = nb_wall_seconds(); transport->exchanges < transport->last; pause_since(start)) {
        if (are_done(&transport->receives) && are_done(&transport->sends)) {
            transport->exchanges++;
            return true;
        }
        int found = 0;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, TAG_WITHDRAWAL, transport->world, &found, &status);
        if (found) take_withdrawal(transport, status.MPI_SOURCE);
    }
    return false;
}

void nb_transport_withdraw(NbTransport *transport) {
    for (int to = 0; to < transport->ranks; to++) {
        if (to == transport->rank) continue;
        MPI_Isend(&transport->exchanges, 1, MPI_UINT64_T, to, TAG_WITHDRAWAL, transport->world,
                  next_in_exchange(transport, &transport->sends));
        transport->sent[to].withdrawals++;
    }
}

/* The last first, or a piece could be matched with the receive for a later and shorter one. */
static void cancel_receives(NbTransport *transport) {
    for (Requests *receives = &transport->receives; receives->count > 0; receives->count--) {
        int last = receives->count - 1, is_cancelled = 0;
        MPI_Status status;
        MPI_Cancel(&receives->items[last]);
        MPI_Wait(&receives->items[last], &status);
        MPI_Test_cancelled(&status, &is_cancelled);
        transport->received[transport->sources[last]].messages -= is_cancelled != 0;
    }
}

static void discard_message(NbTransport *transport, int from) {
    int bytes = 0;
    MPI_Status status;
    MPI_Probe(from, TAG_EXCHANGE, transport->world, &status);
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    void *room = malloc((size_t)bytes);
    if (!room) MPI_Abort(transport->world, NB_NO_RESOURCES);
    MPI_Recv(room, bytes, MPI_BYTE, from, TAG_EXCHANGE, transport->world, MPI_STATUS_IGNORE);
    transport->received[from].messages++;
    free(room);
}

/* A send cannot be cancelled, so each rank learns how many were meant for it, and takes them. */
void nb_transport_recover(NbTransport *transport) {
    cancel_receives(transport);
    MPI_Alltoall(transport->sent, sizeof(Traffic), MPI_BYTE, transport->due, sizeof(Traffic), MPI_BYTE,
                 transport->world);
    for (int from = 0; from < transport->ranks; from++) {
        const Traffic *received = &transport->received[from], *due = &transport->due[from];
        while (received->messages < due->messages) discard_message(transport, from);
        while (received->withdrawals < due->withdrawals) take_withdrawal(transport, from);
        transport->sent[from] = transport->received[from] = (Traffic){0};
    }
    wait_for(&transport->sends);
    transport->exchanges = 0;
    transport->last = NEVER;
}

/* ---- Signals ---- */

/* Its request ends with the next wait. */
void nb_transport_signal(NbTransport *transport, int to) {
    MPI_Isend(NULL, 0, MPI_BYTE, to, TAG_SIGNAL, transport->world, next_request(transport));
}

bool nb_transport_take_signal(NbTransport *transport) {
    int found = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, TAG_SIGNAL, transport->world, &found, &status);
    if (found)
        MPI_Recv(NULL, 0, MPI_BYTE, status.MPI_SOURCE, TAG_SIGNAL, transport->world, MPI_STATUS_IGNORE);
    return found;
}
