/* The transport of a build without MPI. It never opens, so nothing else here is reached. */
#include "engine/comm/transport.h"

// NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter)
#pragma GCC diagnostic ignored "-Wunused-parameter"

NbStatus nb_transport_open(NbTransport **transport, NbRankInfo *place, NbError *error) {
    return nb_fail(error, NB_NO_RESOURCES,
                   "this nbsim was built without MPI, so its ranks cannot share a run. Install MPI (sudo apt "
                   "install libopenmpi-dev) and build it again; or set NBSIM_MPI=off for separate runs");
}

void nb_transport_close(NbTransport *transport) {
}
void nb_transport_all_reduce(NbTransport *transport, NbCollective *collective) {
}
void nb_transport_sum(NbTransport *transport, int64_t *values, size_t count) {
}
void nb_transport_send(NbTransport *transport, int to, const void *data, size_t bytes) {
}
void nb_transport_receive(NbTransport *transport, int from, void *data, size_t bytes) {
}
void nb_transport_wait(NbTransport *transport) {
}
void nb_transport_exchange_send(NbTransport *transport, int to, const void *data, size_t bytes) {
}
void nb_transport_exchange_receive(NbTransport *transport, int from, void *data, size_t bytes) {
}
void nb_transport_withdraw(NbTransport *transport) {
}
void nb_transport_recover(NbTransport *transport) {
}
void nb_transport_signal(NbTransport *transport, int to) {
}

bool nb_transport_finish_exchange(NbTransport *transport) {
    return true;
}

bool nb_transport_take_signal(NbTransport *transport) {
    return false;
}

// NOLINTEND(misc-unused-parameters, readability-non-const-parameter)
