/* Device memory. */
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for madvise
#include "engine/device/opencl.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Sizes are rounded up to this, so that clearing can use the widest pattern, which is the fastest. */
#define GRANULE sizeof(cl_uint4)

#define HUGE_PAGE ((size_t)2 << 20)

static size_t round_up(size_t bytes) {
    return bytes == 0 ? GRANULE : (bytes + GRANULE - 1) / GRANULE * GRANULE;
}

uint64_t nb_device_usable_bytes(const NbDeviceInfo *device) {
    return device->memory_bytes - device->memory_bytes / 16;
}

uint64_t nb_gpu_bytes_left(const NbGpu *gpu) {
    uint64_t usable = nb_device_usable_bytes(&gpu->info);
    return usable > gpu->bytes ? usable - gpu->bytes : 0;
}

uint64_t nb_gpu_room(const NbGpu *gpu) {
    uint64_t left = nb_gpu_bytes_left(gpu);
    return left < gpu->info.largest_buffer_bytes ? left : gpu->info.largest_buffer_bytes;
}

uint64_t nb_gpu_peak_bytes(const NbGpu *gpu) {
    return gpu->peak_bytes;
}

/* A CPU's large buffers get huge pages, which are quicker to fault in and to jump about in. Gives NULL to
 * leave the memory to the driver. */
static void *allocate_on_host(const NbBuffer *buffer) {
    void *memory = NULL;
#ifdef MADV_HUGEPAGE
    const NbDeviceInfo *device = &buffer->gpu->info;
    if (!device->is_cpu || device->is_gpu || buffer->bytes < HUGE_PAGE) return NULL;
    if (posix_memalign(&memory, HUGE_PAGE, buffer->bytes) != 0) return NULL;
    madvise(memory, buffer->bytes, MADV_HUGEPAGE);
#endif
    return memory;
}

static NbStatus allocate(NbBuffer *buffer, NbError *error) {
    NbGpu *gpu = buffer->gpu;
    cl_int result = CL_SUCCESS;
    buffer->on_host = allocate_on_host(buffer);
    cl_mem_flags flags = CL_MEM_READ_WRITE | (buffer->on_host ? CL_MEM_USE_HOST_PTR : 0);
    buffer->memory = clCreateBuffer(gpu->context, flags, buffer->bytes, buffer->on_host, &result);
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

NbStatus nb_buffer_create_from(NbGpu *gpu, const void *data, size_t bytes, NbBuffer **buffer,
                               NbError *error) {
    if (!data) return nb_fail_memory(error);
    NB_TRY(nb_buffer_create(gpu, bytes, buffer, error));
    return nb_buffer_write(*buffer, 0, bytes, data, error);
}

void nb_buffer_destroy(NbBuffer *buffer) {
    if (!buffer) return;
    NbBuffer **link = &buffer->gpu->buffers;
    while (*link != buffer) link = &(*link)->next;
    *link = buffer->next;
    buffer->gpu->bytes -= buffer->bytes;
    if (buffer->on_host) clFinish(buffer->gpu->queue);
    if (buffer->memory) clReleaseMemObject(buffer->memory);
    free(buffer->on_host);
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
    if (bytes <= NB_MAILBOX_BYTES) {
        NB_TRY(nb_mailbox_request(buffer, offset, bytes, error));
        return nb_mailbox_collect(buffer->gpu, bytes, data, error);
    }
    cl_int result =
        clEnqueueReadBuffer(buffer->gpu->queue, buffer->memory, CL_TRUE, offset, bytes, data, 0, NULL, NULL);
    return nb_opencl_check(buffer->gpu, result, "return its results", error);
}

NbStatus nb_buffer_write(NbBuffer *buffer, size_t offset, size_t bytes, const void *data, NbError *error) {
    if (bytes == 0) return NB_OK;
    buffer->gpu->changes++;
    const void *copy = nb_mailbox_keep(buffer->gpu, data, bytes);
    cl_int result = clEnqueueWriteBuffer(buffer->gpu->queue, buffer->memory, !copy, offset, bytes,
                                         copy ? copy : data, 0, NULL, NULL);
    return nb_opencl_check(buffer->gpu, result, "take in data", error);
}

NbStatus nb_buffer_copy(NbBuffer *from, NbBuffer *to, size_t offset, size_t bytes, NbError *error) {
    return nb_buffer_copy_to(from, offset, to, offset, bytes, error);
}

NbStatus nb_buffer_copy_to(NbBuffer *from, size_t offset, NbBuffer *to, size_t to_offset, size_t bytes,
                           NbError *error) {
    if (bytes == 0) return NB_OK;
    from->gpu->changes++;
    cl_int result = clEnqueueCopyBuffer(from->gpu->queue, from->memory, to->memory, offset, to_offset, bytes,
                                        0, NULL, NULL);
    return nb_opencl_check(from->gpu, result, "copy a buffer", error);
}

/* Only one goes to the device, which doubles them until there are enough. */
NbStatus nb_buffer_repeat(NbBuffer *buffer, size_t place, size_t count, const void *item, size_t size,
                          NbError *error) {
    NB_TRY(nb_buffer_write(buffer, place * size, size, item, error));
    for (size_t done = 1; done < count; done *= 2)
        NB_TRY(nb_buffer_copy_to(buffer, place * size, buffer, (place + done) * size,
                                 (done < count - done ? done : count - done) * size, error));
    return NB_OK;
}

NbStatus nb_buffer_clear(NbBuffer *buffer, size_t bytes, NbError *error) {
    buffer->gpu->changes++;
    const cl_uint4 zero = {{0}};
    cl_int result = clEnqueueFillBuffer(buffer->gpu->queue, buffer->memory, &zero, sizeof zero, 0,
                                        round_up(bytes), 0, NULL, NULL);
    return nb_opencl_check(buffer->gpu, result, "clear a buffer", error);
}
