/* Small reads into pinned memory, which a GPU fills without the driver's help. */
#include "gpu/opencl.h"

#include <assert.h>
#include <string.h>

NbStatus nb_mailbox_open(NbGpu *gpu, NbError *error) {
    cl_int result = CL_SUCCESS;
    gpu->mailbox.pinned = clCreateBuffer(gpu->context, CL_MEM_ALLOC_HOST_PTR, NB_MAILBOX_BYTES, NULL, &result);
    if (result == CL_SUCCESS) {
        gpu->mailbox.contents = clEnqueueMapBuffer(gpu->queue, gpu->mailbox.pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                               NB_MAILBOX_BYTES, 0, NULL, NULL, &result);
    }
    return nb_opencl_check(gpu, result, "share memory with the host", error);
}

static void forget_arrival(NbGpu *gpu) {
    if (gpu->mailbox.arrival) clReleaseEvent(gpu->mailbox.arrival);
    gpu->mailbox.arrival = NULL;
}

void nb_mailbox_close(NbGpu *gpu) {
    forget_arrival(gpu);
    if (gpu->mailbox.contents) {
        clEnqueueUnmapMemObject(gpu->queue, gpu->mailbox.pinned, gpu->mailbox.contents, 0, NULL, NULL);
        clFinish(gpu->queue);
    }
    if (gpu->mailbox.pinned) clReleaseMemObject(gpu->mailbox.pinned);
}

NbStatus nb_mailbox_request(NbBuffer *buffer, size_t offset, size_t bytes, NbError *error) {
    assert(bytes <= NB_MAILBOX_BYTES);
    NbGpu *gpu = buffer->gpu;
    forget_arrival(gpu);
    cl_int result = clEnqueueReadBuffer(gpu->queue, buffer->memory, CL_FALSE, offset, bytes,
                                        gpu->mailbox.contents, 0, NULL, &gpu->mailbox.arrival);
    return nb_opencl_check(gpu, result, "return its results", error);
}

NbStatus nb_mailbox_collect(NbGpu *gpu, size_t bytes, void *data, NbError *error) {
    cl_int result = clFlush(gpu->queue);
    if (result == CL_SUCCESS) result = clWaitForEvents(1, &gpu->mailbox.arrival);
    memcpy(data, gpu->mailbox.contents, bytes);
    return nb_opencl_check(gpu, result, "return its results", error);
}
