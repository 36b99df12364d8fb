/* One OpenCL device with one in-order queue. It owns its buffers, programs and kernels. */
#pragma once

#include "base/text.h"
#include "engine/abi.h"

typedef struct NbGpu NbGpu;
typedef struct NbBuffer NbBuffer;
typedef struct NbPinned NbPinned;
typedef struct NbProgram NbProgram;

/* How work is cut up for this device. Kernels see each member as an upper-case macro. */
typedef struct {
    bool vector_loops;
    unsigned lanes;        /* neighbors that a work-item takes at once */
    unsigned group_size;   /* work-items in a group */
    unsigned block_size;   /* particles for each work-item */
    unsigned stretch_size; /* the same, in kernels that merge their particles' results */
    unsigned radix_share;  /* keys for each work-item of the radix sort */
    unsigned scan_group;   /* work-items in a group of the prefix sum */
    unsigned scan_quads;   /* fours of values for each of those */
    unsigned lent_runs;    /* runs of hits that a work-item can keep in local memory while it builds a list */
    bool recent_nvidia;    /* with the cache hints of Ampere and later */
} NbTuning;

NbStatus nb_gpu_open(const NbRunOptions *options, NbGpu **gpu, NbError *error);

/* For the rank that has this place on its node. Ranks take the best devices that match in turn. */
NbStatus nb_gpu_open_in_turn(const NbRunOptions *options, int turn, NbGpu **gpu, NbError *error);
void nb_gpu_close(NbGpu *gpu);
const NbDeviceInfo *nb_gpu_info(const NbGpu *gpu);
const NbTuning *nb_gpu_tuning(const NbGpu *gpu);
NbStatus nb_gpu_finish(NbGpu *gpu, NbError *error);

/* What a run may take of a device, leaving some to its driver. */
uint64_t nb_device_usable_bytes(const NbDeviceInfo *device);

/* Of that. It follows from total memory, not from what is free. */
uint64_t nb_gpu_bytes_left(const NbGpu *gpu);

/* The largest buffer that could still be made. */
uint64_t nb_gpu_room(const NbGpu *gpu);
uint64_t nb_gpu_peak_bytes(const NbGpu *gpu);

/* ---- Trust. A driver may compile kernels wrongly, so an unknown one must pass a check. ---- */

NbShortText nb_gpu_driver_version(const NbGpu *gpu);
bool nb_gpu_is_trusted(const NbGpu *gpu);

/* The same device and tuning with a context of its own, so that the check leaves no trace in a run. */
NbStatus nb_gpu_open_for_check(const NbGpu *gpu, NbGpu **second, NbError *error);

/* Also notes it in the user's cache folder, if that can be written. */
void nb_gpu_trust(NbGpu *gpu);

/* ---- Buffers. They start zero-filled; a size of zero is allowed everywhere. ---- */

NbStatus nb_buffer_create(NbGpu *gpu, size_t bytes, NbBuffer **buffer, NbError *error);
void nb_buffer_destroy(NbBuffer *buffer);

/* Destroys them all, and keeps the programs. */
void nb_gpu_release_buffers(NbGpu *gpu);

/* Makes `*buffer`, which may be NULL, hold at least `bytes`. If it must grow, it gets some to spare and loses
 * what it held. */
NbStatus nb_buffer_reserve(NbGpu *gpu, size_t bytes, NbBuffer **buffer, NbError *error);

/* Fails for want of memory if the data are NULL. */
NbStatus nb_buffer_create_from(NbGpu *gpu, const void *data, size_t bytes, NbBuffer **buffer, NbError *error);

/* These two are done with the data when they return. A small write does not wait for the device. */
NbStatus nb_buffer_read(NbBuffer *buffer, size_t offset, size_t bytes, void *data, NbError *error);
NbStatus nb_buffer_write(NbBuffer *buffer, size_t offset, size_t bytes, const void *data, NbError *error);

NbStatus nb_buffer_copy(NbBuffer *from, NbBuffer *to, size_t offset, size_t bytes, NbError *error);
NbStatus nb_buffer_copy_to(NbBuffer *from, size_t offset, NbBuffer *to, size_t to_offset, size_t bytes,
                           NbError *error);

/* `place` and `count` are in items. */
NbStatus nb_buffer_repeat(NbBuffer *buffer, size_t place, size_t count, const void *item, size_t size,
                          NbError *error);

/* Zeroes at least the first `bytes`. */
NbStatus nb_buffer_clear(NbBuffer *buffer, size_t bytes, NbError *error);

/* ---- One read at a time that later launches need not wait for: a small one to the mailbox, or any. ---- */

NbStatus nb_buffer_start_read(NbBuffer *buffer, size_t offset, size_t bytes, void *data, NbError *error);

/* The data must stay as they are until a later read has arrived. */
NbStatus nb_buffer_start_write(NbBuffer *buffer, size_t bytes, const void *data, NbError *error);

/* Sets the launches so far going, and waits only for the last read. */
NbStatus nb_gpu_await_read(NbGpu *gpu, NbError *error);

enum { NB_MAILBOX_BYTES = 1 << 16 };

NbStatus nb_mailbox_request(NbBuffer *buffer, size_t offset, size_t bytes, NbError *error);
NbStatus nb_mailbox_collect(NbGpu *gpu, size_t bytes, void *data, NbError *error);

/* ---- Pinned host memory, which a GPU fills several times as fast as any other ---- */

/* NULL if so much cannot or should not be pinned. Destroy it before the device closes. */
NbPinned *nb_pinned_create(NbGpu *gpu, size_t bytes);
void *nb_pinned_data(const NbPinned *pinned);
void nb_pinned_destroy(NbPinned *pinned);

/* ---- Kernels ---- */

/* In the message of a build that failed, the compiler's own words follow this. */
#define NB_BUILD_LOG_HEADING "cannot build the kernels:\n"

/* Comes before a user's own text, which alone draws warnings. In a source that has it, 0.5 is a float. */
#define NB_USERS_TEXT "#pragma clang diagnostic pop\n#pragma clang diagnostic warning \"-Wall\"\n"

/* Takes the source, and puts the tuning macros before it. The same source is built only once. */
NbStatus nb_program_build(NbGpu *gpu, NbText *source, NbProgram **program, NbError *error);

/* The compiler's about a user's text, a line each. */
const char *nb_program_warnings(const NbProgram *program);

/* A launch fills each of the kernel's parameters from the argument of that name. Order is free, and arguments
 * that the kernel does not take are ignored. A NULL buffer offers nothing. The name and the value must last
 * until the launch. */
typedef struct {
    const char *name;
    const NbBuffer *buffer;
    const void *value;
    size_t size;
} NbArgument;

#define NB_BUFFER(word, b) ((NbArgument){.name = #word, .buffer = (b)})
#define NB_VALUE(word, v) ((NbArgument){.name = #word, .value = &(v), .size = sizeof(v)})

enum { NB_MAX_ARGUMENTS = 128 };

/* Ends at the first unused item, so it can be written as {{NB_VALUE(dt, step), NB_BUFFER(sums, buffer)}}. */
typedef struct {
    NbArgument items[NB_MAX_ARGUMENTS + 1];
    size_t counted;  /* items known to be in use */
    bool overflowed; /* which fails the launch */
} NbArguments;

void nb_arguments_add(NbArguments *arguments, NbArgument argument);

NbStatus nb_launch_groups(NbProgram *program, const char *kernel, size_t groups, size_t group_size,
                          const NbArguments *arguments, NbError *error);

/* Launches a work-group for each `share` of the range, which is offered as `range`. An empty
 * range must do no harm: the first launch is tried with one, so that drivers that compile on first use can be
 * timed apart. */
NbStatus nb_launch_group_shares(NbProgram *program, const char *kernel, NbRange range, size_t share,
                                const NbArguments *arguments, NbError *error);

/* The same, with a work-item for each share. */
NbStatus nb_launch_shares(NbProgram *program, const char *kernel, NbRange range, size_t share,
                          const NbArguments *arguments, NbError *error);

/* For kernels that loop with FOR_MY_PARTICLES, and with FOR_MY_STRETCH. */
NbStatus nb_launch(NbProgram *program, const char *kernel, NbRange range, const NbArguments *arguments,
                   NbError *error);
NbStatus nb_launch_stretches(NbProgram *program, const char *kernel, NbRange range,
                             const NbArguments *arguments, NbError *error);

/* How many commands have been given that may change a buffer. */
uint64_t nb_gpu_changes(const NbGpu *gpu);

/* Wall time that the first launches spent compiling. */
double nb_gpu_compile_seconds(const NbGpu *gpu);

bool nb_gpu_kernel_time(NbGpu *gpu, size_t index, NbKernelTime *time);
void nb_gpu_reset_timings(NbGpu *gpu);
