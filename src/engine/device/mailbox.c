/* Transfers that later launches need not wait for. Small reads go to pinned memory, which a GPU fills without
 * the driver's help. */
#include "engine/device/opencl.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { ALL_BYTES = 16 * NB_MAILBOX_BYTES, ALIGNMENT = 64 };

NbStatus nb_mailbox_open(NbGpu *gpu, NbError *error) {
    gpu->mailbox.pinned = nb_pinned_create(gpu, NB_MAILBOX_BYTES);
    gpu->mailbox.unpinned = malloc(ALL_BYTES);
    return gpu->mailbox.unpinned ? NB_OK : nb_fail_memory(error);
}

static void *contents(NbGpu *gpu) {
    return gpu->mailbox.pinned ? nb_pinned_data(gpu->mailbox.pinned) : gpu->mailbox.unpinned;
}

const void *nb_mailbox_keep(NbGpu *gpu, const void *data, size_t bytes) {
    size_t place = NB_MAILBOX_BYTES + gpu->mailbox.outgoing;
    bool fits = bytes <= NB_MAILBOX_BYTES && place + bytes <= ALL_BYTES;
    gpu->mailbox.outgoing =
        fits ? gpu->mailbox.outgoing + (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : 0;
    return fits ? memcpy(gpu->mailbox.unpinned + place, data, bytes) : NULL;
}

static void forget_arrival(NbGpu *gpu) {
    if (gpu->mailbox.arrival) clReleaseEvent(gpu->mailbox.arrival);
    gpu->mailbox.arrival = NULL;
}

void nb_mailbox_close(NbGpu *gpu) {
    forget_arrival(gpu);
    nb_pinned_destroy(gpu->mailbox.pinned);
    free(gpu->mailbox.unpinned);
}

NbStatus nb_buffer_start_read(NbBuffer *buffer, size_t offset, size_t bytes, void *data, NbError *error) {
    NbGpu *gpu = buffer->gpu;
    forget_arrival(gpu);
    cl_int result = clEnqueueReadBuffer(gpu->queue, buffer->memory, CL_FALSE, offset, bytes, data, 0, NULL,
                                        &gpu->mailbox.arrival);
    return nb_opencl_check(gpu, result, "return its results", error);
}

NbStatus nb_buffer_start_write(NbBuffer *buffer, size_t bytes, const void *data, NbError *error) {
    if (bytes == 0) return NB_OK;
    buffer->gpu->changes++;
    cl_int result =
        clEnqueueWriteBuffer(buffer->gpu->queue, buffer->memory, CL_FALSE, 0, bytes, data, 0, NULL, NULL);
    return nb_opencl_check(buffer->gpu, result, "take in data", error);
}

NbStatus nb_gpu_await_read(NbGpu *gpu, NbError *error) {
    cl_int result = clFlush(gpu->queue);
    if (result == CL_SUCCESS && gpu->mailbox.arrival) result = clWaitForEvents(1, &gpu->mailbox.arrival);
    return nb_opencl_check(gpu, result, "return its results", error);
}

NbStatus nb_mailbox_request(NbBuffer *buffer, size_t offset, size_t bytes, NbError *error) {
    assert(bytes <= NB_MAILBOX_BYTES);
    return nb_buffer_start_read(buffer, offset, bytes, contents(buffer->gpu), error);
}

NbStatus nb_mailbox_collect(NbGpu *gpu, size_t bytes, void *data, NbError *error) {
    NbStatus status = nb_gpu_await_read(gpu, error);
    memcpy(data, contents(gpu), bytes);
    return status;
}
