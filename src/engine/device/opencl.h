/* What the files of this folder share. No other folder sees OpenCL's own types. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "engine/device/gpu.h"

struct NbBuffer {
    NbGpu *gpu;
    cl_mem memory;
    void *on_host; /* the memory itself, if it is not the driver's */
    size_t bytes;
    NbBuffer *next;
};

struct NbProgram {
    NbGpu *gpu;
    cl_program program;
    NbText source; /* empty unless it was built */
    NbText warnings;
    NbProgram *next;
};

typedef struct {
    char *name;
    bool is_buffer, is_range;
    size_t place; /* among the arguments of the last launch */
} NbKernelParameter;

typedef struct NbKernel NbKernel;

struct NbKernel {
    const NbProgram *program;
    cl_kernel kernel;
    char name[64];
    NbKernelParameter *parameters;
    cl_uint parameter_count;
    bool compiled;
    uint64_t launches;
    double seconds;
    NbKernel *next;
};

enum { NB_PENDING_TIMINGS = 256 };

struct NbGpu {
    NbDeviceInfo info;
    NbTuning tuning;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    NbBuffer *buffers;
    NbProgram *programs;
    NbKernel *kernels;
    uint64_t bytes, peak_bytes;
    uint64_t changes;
    double compile_seconds;
    bool trusted;

    struct {
        NbPinned *pinned;
        char *unpinned;  /* for when the driver refuses; and then the outgoing mail */
        size_t outgoing; /* bytes that the device may have yet to take */
        cl_event arrival;
    } mailbox;

    bool profile;
    struct {
        NbKernel *kernel;
        cl_event event;
    } pending[NB_PENDING_TIMINGS];
    size_t pending_count;
};

NbStatus nb_device_select(const char *selector, int turn, cl_device_id *device, NbDeviceInfo *info,
                          NbError *error);

/* Turns an OpenCL result into a status. `action` completes "the device failed to ...". */
NbStatus nb_opencl_check(const NbGpu *gpu, cl_int result, const char *action, NbError *error);

void nb_add_tuning_macros(NbText *source, const NbTuning *tuning);

/* Whether it is one that nbsim's tests have passed on, or has passed the self-check before. */
bool nb_driver_is_known(const NbGpu *gpu);

NbStatus nb_kernel_read_parameters(NbKernel *kernel, NbError *error);
void nb_kernel_destroy(NbKernel *kernel);

/* Sets every parameter. `range` may be NULL. */
NbStatus nb_kernel_bind(NbKernel *kernel, const NbRange *range, const NbArguments *arguments, NbError *error);

/* Gives a copy that lasts until a write that is queued next is done; or NULL, and then that write must wait.
 */
const void *nb_mailbox_keep(NbGpu *gpu, const void *data, size_t bytes);

NbStatus nb_mailbox_open(NbGpu *gpu, NbError *error);
void nb_mailbox_close(NbGpu *gpu);

/* Adds the times of the launches so far to their kernels, waiting for them if need be. */
void nb_gpu_collect_timings(NbGpu *gpu);
