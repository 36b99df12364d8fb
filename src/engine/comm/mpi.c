/* All MPI calls. */
#include "engine/comm/transport.h"

#include "base/wall_clock.h"

#include <mpi.h>
#include <sched.h>
#include <stdlib.h>

enum { TAG_DATA, TAG_SIGNAL };

/* MPI counts in ints, so what is larger goes in pieces. */
#define LARGEST_PIECE ((size_t)1 << 30)

/* A wait yields at first, and then sleeps for a share of the time waited so far. Times are in seconds. */
#define YIELDS_FOR 2e-2
#define NAP_SHARE (1.0 / 32)
#define LONGEST_NAP 5e-3

struct NbTransport {
    MPI_Comm world;
    MPI_Datatype collective;
    MPI_Op merge;
    bool owns_mpi;
    int pending, capacity;
    MPI_Request requests[];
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

NbStatus nb_transport_open(NbTransport **transport, NbRankInfo *place, NbError *error) {
    int started = 0, threads = 0;
    MPI_Initialized(&started);
    if (!started && MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threads) != MPI_SUCCESS)
        return nb_fail(error, NB_NO_RESOURCES, "MPI failed to start; set NBSIM_MPI=off to run without it");
    NB_TRY(check_threads(!started, error));
    find_place(MPI_COMM_WORLD, place);
    /* A send and a receive for each rank, and further pieces for a terabyte. */
    int capacity = 2 * place->count + 1024;
    NbTransport *made = calloc(1, sizeof *made + (size_t)capacity * sizeof(MPI_Request));
    if (!made) return nb_fail_memory(error);
    made->owns_mpi = !started;
    made->capacity = capacity;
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
    free(transport);
}

/* MPI's own wait would spin, and take a core from a CPU device's threads. */
void nb_transport_wait(NbTransport *transport) {
    double start = nb_wall_seconds();
    for (;;) {
        int done = 0;
        MPI_Testall(transport->pending, transport->requests, &done, MPI_STATUSES_IGNORE);
        if (done) break;
        double waited = nb_wall_seconds() - start, nap = waited * NAP_SHARE;
        if (waited < YIELDS_FOR) {
            sched_yield();
        } else {
            nanosleep(&(struct timespec){.tv_nsec = (long)(1e9 * (nap < LONGEST_NAP ? nap : LONGEST_NAP))},
                      NULL);
        }
    }
    transport->pending = 0;
}

static MPI_Request *next_request(NbTransport *transport) {
    if (transport->pending == transport->capacity) nb_transport_wait(transport);
    return &transport->requests[transport->pending++];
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

void nb_transport_all_to_all(NbTransport *transport, const uint64_t *sent, uint64_t *received) {
    MPI_Ialltoall(sent, 1, MPI_UINT64_T, received, 1, MPI_UINT64_T, transport->world,
                  next_request(transport));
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
