/* Device memory. */
#include "gpu/opencl.h"

#include <stdlib.h>

/* Sizes are rounded up to this, so that clearing can use the widest pattern, which is the fastest. */
#define GRANULE sizeof(cl_uint4)

static size_t round_up(size_t bytes) {
    return bytes == 0 ? GRANULE : (bytes + GRANULE - 1) / GRANULE * GRANULE;
}

uint64_t nb_device_usable_bytes(const NbDeviceInfo *device) {
    return device->memory_bytes - device->memory_bytes / 16;
}

uint64_t nb_gpu_room(const NbGpu *gpu) {
    uint64_t usable = nb_device_usable_bytes(&gpu->info);
    uint64_t left = usable > gpu->bytes ? usable - gpu->bytes : 0;
    return left < gpu->info.largest_buffer_bytes ? left : gpu->info.largest_buffer_bytes;
}

uint64_t nb_gpu_peak_bytes(const NbGpu *gpu) {
    return gpu->peak_bytes;
}

static NbStatus allocate(NbBuffer *buffer, NbError *error) {
    NbGpu *gpu = buffer->gpu;
    cl_int result = CL_SUCCESS;
    buffer->memory = clCreateBuffer(gpu->context, CL_MEM_READ_WRITE, buffer->bytes, NULL, &result);
    NB_TRY(nb_opencl_check(gpu, result, "make a buffer", error));
    /* Drivers allocate on first use, so only this shows whether the memory is really there. */
    NB_TRY(nb_buffer_clear(buffer, buffer->bytes, error));
    return nb_gpu_finish(gpu, error);
}

NbStatus nb_buffer_create(NbGpu *gpu, size_t bytes, NbBuffer **buffer, NbError *error) {
    NbBuffer *made = malloc(sizeof *made);
    if (!made) return nb_fail_memory(error);
    *made = (NbBuffer){.gpu = gpu, .bytes = round_up(bytes), .next = gpu->buffers};
    gpu->buffers = made;
    gpu->bytes += made->bytes;
    NbStatus status = allocate(made, error);
    if (status != NB_OK) {
        nb_error_prefix(error, "allocating %s", nb_bytes((double)bytes).text);
        nb_buffer_destroy(made);
        return status;
    }
    if (gpu->bytes > gpu->peak_bytes) gpu->peak_bytes = gpu->bytes;
    *buffer = made;
    return NB_OK;
}

void nb_buffer_destroy(NbBuffer *buffer) {
    if (!buffer) return;
    NbBuffer **link = &buffer->gpu->buffers;
    while (*link != buffer) link = &(*link)->next;
    *link = buffer->next;
    buffer->gpu->bytes -= buffer->bytes;
    if (buffer->memory) clReleaseMemObject(buffer->memory);
    free(buffer);
}

void nb_gpu_release_buffers(NbGpu *gpu) {
    while (gpu->buffers) nb_buffer_destroy(gpu->buffers);
}

NbStatus nb_buffer_reserve(NbGpu *gpu, size_t bytes, NbBuffer **buffer, NbError *error) {
    if (*buffer && (*buffer)->bytes >= bytes) return NB_OK;
    size_t spare = *buffer ? bytes / 8 : 0;
    nb_buffer_destroy(*buffer);
    *buffer = NULL;
    return nb_buffer_create(gpu, bytes + spare, buffer, error);
}

NbStatus nb_buffer_read(NbBuffer *buffer, size_t offset, size_t bytes, void *data, NbError *error) {
    if (bytes == 0) return NB_OK;
    cl_int result =
        clEnqueueReadBuffer(buffer->gpu->queue, buffer->memory, CL_TRUE, offset, bytes, data, 0, NULL, NULL);
    return nb_opencl_check(buffer->gpu, result, "return its results", error);
}

NbStatus nb_buffer_write(NbBuffer *buffer, size_t offset, size_t bytes, const void *data, NbError *error) {
    if (bytes == 0) return NB_OK;
    cl_int result =
        clEnqueueWriteBuffer(buffer->gpu->queue, buffer->memory, CL_TRUE, offset, bytes, data, 0, NULL, NULL);
    return nb_opencl_check(buffer->gpu, result, "take in data", error);
}

NbStatus nb_buffer_copy(NbBuffer *from, NbBuffer *to, size_t offset, size_t bytes, NbError *error) {
    if (bytes == 0) return NB_OK;
    cl_int result =
        clEnqueueCopyBuffer(from->gpu->queue, from->memory, to->memory, offset, offset, bytes, 0, NULL, NULL);
    return nb_opencl_check(from->gpu, result, "copy a buffer", error);
}

NbStatus nb_buffer_clear(NbBuffer *buffer, size_t bytes, NbError *error) {
    const cl_uint4 zero = {{0}};
    cl_int result = clEnqueueFillBuffer(buffer->gpu->queue, buffer->memory, &zero, sizeof zero, 0,
                                        round_up(bytes), 0, NULL, NULL);
    return nb_opencl_check(buffer->gpu, result, "clear a buffer", error);
}
