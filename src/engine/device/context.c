/* Opening and closing a device. */
#include "engine/device/opencl.h"

#include <stdlib.h>
#include <string.h>

NbStatus nb_opencl_check(const NbGpu *gpu, cl_int result, const char *action, NbError *error) {
    if (result == CL_SUCCESS) return NB_OK;
    bool memory = result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_OUT_OF_HOST_MEMORY;
    /* Drivers have no one code for this; NVIDIA's own is -9999. */
    bool lost = result == CL_OUT_OF_RESOURCES || result == CL_DEVICE_NOT_AVAILABLE ||
                result == CL_INVALID_COMMAND_QUEUE ||
                result == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST || result == -9999;
    return nb_fail(error, NB_NO_RESOURCES, "%s failed to %s (OpenCL error %d)%s", gpu->info.name, action,
                   result,
                   memory ? ": it is out of memory; is another program using it?"
                   : lost ? ": it may have been lost or reset, or be short of memory"
                          : "");
}

static NbStatus choose_loops(NbLoops asked, bool *vector, NbError *error) {
    const char *named = getenv("NBSIM_LOOPS");
    if (asked != NB_LOOPS_AUTO) {
        *vector = asked == NB_LOOPS_VECTOR;
    } else if (named && *named) {
        *vector = strcmp(named, "vector") == 0;
        if (!*vector && strcmp(named, "scalar") != 0) {
            return nb_fail(error, NB_BAD_INPUT, "NBSIM_LOOPS is '%s'; expected scalar or vector", named);
        }
    }
    return NB_OK;
}

static NbStatus choose_lanes(const NbGpu *gpu, unsigned *lanes, NbError *error) {
    cl_uint native = 0;
    clGetDeviceInfo(gpu->device, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, sizeof native, &native, NULL);
    const char *named = getenv("NBSIM_LANES");
    if (!named || !*named) named = native >= 16 ? "16" : "8";
    *lanes = strcmp(named, "16") == 0 ? 16 : 8;
    if (*lanes == 16 || strcmp(named, "8") == 0) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "NBSIM_LANES is '%s'; expected 8 or 16", named);
}

static bool is_recent_nvidia(const NbGpu *gpu) {
    enum { COMPUTE_CAPABILITY_MAJOR_NV = 0x4000, AMPERE = 8, FIRST_DRIVER_WITH_HINTS = 470 };
    cl_uint generation = 0;
    if (!strstr(gpu->info.platform, "NVIDIA")) return false;
    clGetDeviceInfo(gpu->device, COMPUTE_CAPABILITY_MAJOR_NV, sizeof generation, &generation, NULL);
    return generation >= AMPERE &&
           strtol(nb_gpu_driver_version(gpu).text, NULL, 10) >= FIRST_DRIVER_WITH_HINTS;
}

static NbStatus tune(NbGpu *gpu, NbLoops loops, NbError *error) {
    bool vector = gpu->info.is_cpu && !gpu->info.is_gpu;
    unsigned lanes = 0;
    NB_TRY(choose_loops(loops, &vector, error));
    NB_TRY(choose_lanes(gpu, &lanes, error));
    if (vector) {
        gpu->tuning = (NbTuning){true,
                                 .group_size = 1,
                                 .block_size = 128,
                                 .stretch_size = 1024,
                                 .radix_share = 4096,
                                 .scan_group = 1,
                                 .scan_quads = 2048};
        gpu->tuning.lanes = lanes;
        return NB_OK;
    }
    size_t largest = 0;
    clGetDeviceInfo(gpu->device, CL_DEVICE_MAX_WORK_GROUP_SIZE, sizeof largest, &largest, NULL);
    unsigned group = 128;
    while (group > largest && group > NB_LIST_TILE) group /= 2;
    const unsigned runs = 28;
    cl_ulong local_bytes = 0;
    clGetDeviceInfo(gpu->device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof local_bytes, &local_bytes, NULL);
    gpu->tuning = (NbTuning){false,
                             .lanes = 1,
                             .group_size = group,
                             .block_size = 1,
                             .stretch_size = 4,
                             .radix_share = 4,
                             .scan_group = group,
                             .scan_quads = 4,
                             .recent_nvidia = is_recent_nvidia(gpu),
                             .lent_runs = local_bytes > sizeof(cl_uint2) * (runs + 1) * group ? runs : 0};
    return NB_OK;
}

static NbStatus start(NbGpu *gpu, NbError *error) {
    cl_int result = CL_SUCCESS;
    gpu->context = clCreateContext(NULL, 1, &gpu->device, NULL, NULL, &result);
    NB_TRY(nb_opencl_check(gpu, result, "start", error));
    gpu->queue = clCreateCommandQueue(gpu->context, gpu->device, gpu->profile ? CL_QUEUE_PROFILING_ENABLE : 0,
                                      &result);
    NB_TRY(nb_opencl_check(gpu, result, "make a command queue", error));
    return nb_mailbox_open(gpu, error);
}

static NbStatus open_chosen(const NbGpu *chosen, NbGpu **gpu, NbError *error) {
    NbGpu *opened = malloc(sizeof *opened);
    if (!opened) return nb_fail_memory(error);
    *opened = *chosen;
    NbStatus status = start(opened, error);
    if (status == NB_OK) {
        *gpu = opened;
    } else {
        nb_gpu_close(opened);
    }
    return status;
}

NbStatus nb_gpu_open(const NbRunOptions *options, NbGpu **gpu, NbError *error) {
    return nb_gpu_open_in_turn(options, 0, gpu, error);
}

NbStatus nb_gpu_open_in_turn(const NbRunOptions *options, int turn, NbGpu **gpu, NbError *error) {
    NbGpu chosen = {.profile = options->profile};
    NB_TRY(nb_device_select(options->device, turn, &chosen.device, &chosen.info, error));
    NB_TRY(tune(&chosen, options->loops, error));
    chosen.trusted = nb_driver_is_known(&chosen);
    return open_chosen(&chosen, gpu, error);
}

NbStatus nb_gpu_open_for_check(const NbGpu *gpu, NbGpu **second, NbError *error) {
    return open_chosen(&(NbGpu){gpu->info, gpu->tuning, gpu->device, .trusted = true}, second, error);
}

void nb_gpu_close(NbGpu *gpu) {
    if (!gpu) return;
    if (gpu->queue) clFinish(gpu->queue);
    nb_mailbox_close(gpu);
    nb_gpu_collect_timings(gpu);
    for (NbKernel *kernel = gpu->kernels, *next = NULL; kernel; kernel = next) {
        next = kernel->next;
        nb_kernel_destroy(kernel);
    }
    for (NbProgram *program = gpu->programs, *next = NULL; program; program = next) {
        next = program->next;
        if (program->program) clReleaseProgram(program->program);
        nb_text_free(&program->source);
        nb_text_free(&program->warnings);
        free(program);
    }
    nb_gpu_release_buffers(gpu);
    if (gpu->queue) clReleaseCommandQueue(gpu->queue);
    if (gpu->context) clReleaseContext(gpu->context);
    free(gpu);
}

const NbDeviceInfo *nb_gpu_info(const NbGpu *gpu) {
    return &gpu->info;
}

const NbTuning *nb_gpu_tuning(const NbGpu *gpu) {
    return &gpu->tuning;
}

NbStatus nb_gpu_finish(NbGpu *gpu, NbError *error) {
    return nb_opencl_check(gpu, clFinish(gpu->queue), "finish its work", error);
}
