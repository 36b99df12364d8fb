/* Host memory that a device writes to directly. */
#include "engine/device/opencl.h"

#include <stdlib.h>

/* A driver may set aside as much again on the device, which must fit in what a run leaves to the driver. */
enum { DEVICE_BYTES_PER_PINNED_BYTE = 64 };

struct NbPinned {
    NbGpu *gpu;
    cl_mem memory;
    void *data;
};

NbPinned *nb_pinned_create(NbGpu *gpu, size_t bytes) {
    if (bytes > gpu->info.memory_bytes / DEVICE_BYTES_PER_PINNED_BYTE) return NULL;
    NbPinned *pinned = calloc(1, sizeof *pinned);
    if (!pinned) return NULL;
    pinned->gpu = gpu;
    pinned->memory =
        clCreateBuffer(gpu->context, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes, NULL, NULL);
    if (pinned->memory)
        pinned->data = clEnqueueMapBuffer(gpu->queue, pinned->memory, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                          bytes, 0, NULL, NULL, NULL);
    if (pinned->data) return pinned;
    nb_pinned_destroy(pinned);
    return NULL;
}

void *nb_pinned_data(const NbPinned *pinned) {
    return pinned->data;
}

void nb_pinned_destroy(NbPinned *pinned) {
    if (!pinned) return;
    if (pinned->data)
        clEnqueueUnmapMemObject(pinned->gpu->queue, pinned->memory, pinned->data, 0, NULL, NULL);
    if (pinned->memory) clReleaseMemObject(pinned->memory);
    free(pinned);
}
