/* Large transfers that run beside the kernels, on a second queue. Events keep the two in order. */
#include "engine/device/opencl.h"

static cl_int open_side_queue(NbGpu *gpu) {
    cl_int result = CL_SUCCESS;
    if (!gpu->side_queue) gpu->side_queue = clCreateCommandQueue(gpu->context, gpu->device, 0, &result);
    return result;
}

NbStatus nb_buffer_read_beside(NbBuffer *buffer, size_t bytes, void *data, NbError *error) {
    NbGpu *gpu = buffer->gpu;
    cl_event written = NULL;
    nb_mailbox_forget_arrival(gpu);
    cl_int result = open_side_queue(gpu);
    if (result == CL_SUCCESS) result = clEnqueueMarkerWithWaitList(gpu->queue, 0, NULL, &written);
    if (result == CL_SUCCESS) result = clFlush(gpu->queue);
    if (result == CL_SUCCESS)
        result = clEnqueueReadBuffer(gpu->side_queue, buffer->memory, CL_FALSE, 0, bytes, data, 1, &written,
                                     &gpu->mailbox.arrival);
    if (result == CL_SUCCESS) result = clFlush(gpu->side_queue);
    if (written) clReleaseEvent(written);
    return nb_opencl_check(gpu, result, "return its results", error);
}

NbStatus nb_buffer_write_beside(NbBuffer *buffer, size_t bytes, const void *data, NbError *error) {
    if (bytes == 0) return NB_OK;
    NbGpu *gpu = buffer->gpu;
    cl_event written = NULL;
    gpu->changes++;
    cl_int result = open_side_queue(gpu);
    if (result == CL_SUCCESS)
        result = clEnqueueWriteBuffer(gpu->side_queue, buffer->memory, CL_FALSE, 0, bytes, data, 0, NULL,
                                      &written);
    if (result == CL_SUCCESS) result = clFlush(gpu->side_queue);
    if (result == CL_SUCCESS) result = clEnqueueBarrierWithWaitList(gpu->queue, 1, &written, NULL);
    if (written) clReleaseEvent(written);
    return nb_opencl_check(gpu, result, "take in data", error);
}
