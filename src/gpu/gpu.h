/* One OpenCL device with one in-order queue. It owns its buffers, programs and kernels. */
#pragma once

#include "base/text.h"

typedef struct NbGpu NbGpu;
typedef struct NbBuffer NbBuffer;
typedef struct NbProgram NbProgram;
typedef struct NbKernel NbKernel;

/* How work is cut up for this device. Kernels see each member as an upper-case macro. */
typedef struct {
    bool vector_loops;
    unsigned group_size; /* work-items in a group */
    unsigned block_size; /* particles for each work-item */
    unsigned scan_group; /* work-items in a group of the prefix sum */
    unsigned scan_quads; /* fours of values for each of those */
} NbTuning;

NbStatus nb_gpu_open(const NbRunOptions *options, NbGpu **gpu, NbError *error);
void nb_gpu_close(NbGpu *gpu);
const NbDeviceInfo *nb_gpu_info(const NbGpu *gpu);
const NbTuning *nb_gpu_tuning(const NbGpu *gpu);
NbStatus nb_gpu_finish(NbGpu *gpu, NbError *error);

/* What a run may take of a device, leaving some to its driver. */
uint64_t nb_device_usable_bytes(const NbDeviceInfo *device);

/* The largest buffer that could still be made. It follows from total memory, not from what is free. */
uint64_t nb_gpu_room(const NbGpu *gpu);
uint64_t nb_gpu_peak_bytes(const NbGpu *gpu);

/* ---- Buffers. They start zero-filled; a size of zero is allowed everywhere. ---- */

NbStatus nb_buffer_create(NbGpu *gpu, size_t bytes, NbBuffer **buffer, NbError *error);
void nb_buffer_destroy(NbBuffer *buffer);

/* Makes `*buffer`, which may be NULL, hold at least `bytes`. If it must grow, it gets some to spare and loses
 * what it held. */
NbStatus nb_buffer_reserve(NbGpu *gpu, size_t bytes, NbBuffer **buffer, NbError *error);

/* These two wait for the transfer. */
NbStatus nb_buffer_read(NbBuffer *buffer, size_t offset, size_t bytes, void *data, NbError *error);
NbStatus nb_buffer_write(NbBuffer *buffer, size_t offset, size_t bytes, const void *data, NbError *error);

NbStatus nb_buffer_copy(NbBuffer *from, NbBuffer *to, size_t offset, size_t bytes, NbError *error);

/* Zeroes at least the first `bytes`. */
NbStatus nb_buffer_clear(NbBuffer *buffer, size_t bytes, NbError *error);

/* ---- Kernels ---- */

/* The tuning macros are put before the source. */
NbStatus nb_program_build(NbGpu *gpu, const NbText *source, NbProgram **program, NbError *error);
NbStatus nb_kernel_find(NbProgram *program, const char *name, NbKernel **kernel, NbError *error);

typedef struct {
    const NbBuffer *buffer;
    const void *value;
    size_t size;
} NbArgument;

#define NB_BUFFER(b) ((NbArgument){.buffer = (b)})
#define NB_VALUE(v) ((NbArgument){.value = &(v), .size = sizeof(v)})

enum { NB_MAX_ARGUMENTS = 48 };

/* Ends at the first unused item, so it can be written as {{NB_VALUE(a), NB_BUFFER(b)}}. */
typedef struct {
    NbArgument items[NB_MAX_ARGUMENTS + 1];
} NbArguments;

void nb_arguments_add(NbArguments *arguments, NbArgument argument);

NbStatus nb_kernel_launch(NbKernel *kernel, size_t groups, size_t group_size, const NbArguments *arguments,
                          NbError *error);

/* Launches enough work-items for FOR_MY_PARTICLES to cover this many. */
NbStatus nb_kernel_launch_over(NbKernel *kernel, size_t particles, const NbArguments *arguments,
                               NbError *error);

bool nb_gpu_kernel_time(NbGpu *gpu, size_t index, NbKernelTime *time);
void nb_gpu_reset_timings(NbGpu *gpu);
