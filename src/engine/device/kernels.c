/* Launching kernels, and timing them. */
#include "engine/device/opencl.h"

#include "base/wall_clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static NbStatus create_kernel(NbProgram *program, const char *name, NbKernel **kernel, NbError *error) {
    NbKernel *made = calloc(1, sizeof *made);
    if (!made) return nb_fail_memory(error);
    made->program = program;
    snprintf(made->name, sizeof made->name, "%s", name);
    cl_int result = CL_SUCCESS;
    made->kernel = clCreateKernel(program->program, name, &result);
    NbStatus status = nb_opencl_check(program->gpu, result, "find a kernel", error);
    if (status == NB_OK) status = nb_kernel_read_parameters(made, error);
    if (status == NB_OK) {
        *kernel = made;
    } else {
        nb_error_prefix(error, "%s", name);
        nb_kernel_destroy(made);
    }
    return status;
}

static NbStatus find_kernel(NbProgram *program, const char *name, NbKernel **kernel, NbError *error) {
    NbKernel **link = &program->gpu->kernels;
    while (*link && ((*link)->program != program || strcmp((*link)->name, name) != 0)) link = &(*link)->next;
    if (!*link) NB_TRY(create_kernel(program, name, link, error));
    *kernel = *link;
    return NB_OK;
}

typedef struct {
    NbKernel *kernel;
    size_t groups, group_size;
    const NbRange *range; /* may be NULL */
    const NbArguments *arguments;
} Launch;

static NbStatus enqueue(NbGpu *gpu, const Launch *launch, bool timed, NbError *error) {
    if (gpu->pending_count == NB_PENDING_TIMINGS) nb_gpu_collect_timings(gpu);
    gpu->changes++;
    size_t items = launch->groups * launch->group_size;
    cl_event event = NULL;
    NbStatus status = nb_kernel_bind(launch->kernel, launch->range, launch->arguments, error);
    if (status == NB_OK) {
        cl_int result = clEnqueueNDRangeKernel(gpu->queue, launch->kernel->kernel, 1, NULL, &items,
                                               &launch->group_size, 0, NULL, timed ? &event : NULL);
        status = nb_opencl_check(gpu, result, "run a kernel", error);
    }
    if (event) {
        gpu->pending[gpu->pending_count].kernel = launch->kernel;
        gpu->pending[gpu->pending_count++].event = event;
    }
    if (status != NB_OK) nb_error_prefix(error, "%s", launch->kernel->name);
    return status;
}

NbStatus nb_launch_groups(NbProgram *program, const char *kernel, size_t groups, size_t group_size,
                          const NbArguments *arguments, NbError *error) {
    if (groups == 0) return NB_OK;
    Launch launch = {NULL, groups, group_size, NULL, arguments};
    NB_TRY(find_kernel(program, kernel, &launch.kernel, error));
    return enqueue(program->gpu, &launch, program->gpu->profile, error);
}

static NbStatus compile_by_launching(NbGpu *gpu, Launch launch, NbError *error) {
    NbRange nothing = {launch.range->first, 0};
    launch.range = &nothing;
    NB_TRY(nb_gpu_finish(gpu, error));
    double start = nb_wall_seconds();
    NB_TRY(enqueue(gpu, &launch, false, error));
    NB_TRY(nb_gpu_finish(gpu, error));
    gpu->compile_seconds += nb_wall_seconds() - start;
    launch.kernel->compiled = true;
    return NB_OK;
}

NbStatus nb_launch_group_shares(NbProgram *program, const char *kernel, NbRange range, size_t share,
                                const NbArguments *arguments, NbError *error) {
    if (range.count == 0) return NB_OK;
    NbGpu *gpu = program->gpu;
    Launch launch = {NULL, (range.count + share - 1) / share, gpu->tuning.group_size, &range, arguments};
    NB_TRY(find_kernel(program, kernel, &launch.kernel, error));
    if (!launch.kernel->compiled) NB_TRY(compile_by_launching(gpu, launch, error));
    return enqueue(gpu, &launch, gpu->profile, error);
}

NbStatus nb_launch_shares(NbProgram *program, const char *kernel, NbRange range, size_t share,
                          const NbArguments *arguments, NbError *error) {
    return nb_launch_group_shares(program, kernel, range, program->gpu->tuning.group_size * share, arguments,
                                  error);
}

NbStatus nb_launch(NbProgram *program, const char *kernel, NbRange range, const NbArguments *arguments,
                   NbError *error) {
    return nb_launch_shares(program, kernel, range, program->gpu->tuning.block_size, arguments, error);
}

NbStatus nb_launch_stretches(NbProgram *program, const char *kernel, NbRange range,
                             const NbArguments *arguments, NbError *error) {
    return nb_launch_shares(program, kernel, range, program->gpu->tuning.stretch_size, arguments, error);
}

uint64_t nb_gpu_changes(const NbGpu *gpu) {
    return gpu->changes;
}

double nb_gpu_compile_seconds(const NbGpu *gpu) {
    return gpu->compile_seconds;
}

void nb_gpu_collect_timings(NbGpu *gpu) {
    for (size_t k = 0; k < gpu->pending_count; k++) {
        cl_event event = gpu->pending[k].event;
        cl_ulong start = 0, end = 0;
        clWaitForEvents(1, &event);
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
        clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
        clReleaseEvent(event);
        gpu->pending[k].kernel->launches++;
        gpu->pending[k].kernel->seconds += 1e-9 * (double)(end - start);
    }
    gpu->pending_count = 0;
}

bool nb_gpu_kernel_time(NbGpu *gpu, size_t index, NbKernelTime *time) {
    nb_gpu_collect_timings(gpu);
    const NbKernel *kernel = gpu->kernels;
    for (; kernel && index > 0; index--) kernel = kernel->next;
    if (kernel) *time = (NbKernelTime){kernel->name, kernel->launches, kernel->seconds};
    return kernel != NULL;
}

void nb_gpu_reset_timings(NbGpu *gpu) {
    nb_gpu_collect_timings(gpu);
    for (NbKernel *kernel = gpu->kernels; kernel; kernel = kernel->next) {
        kernel->launches = 0;
        kernel->seconds = 0;
    }
}
