/* Building programs, launching kernels and timing them. */
#include "gpu/opencl.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

static NbStatus fail_with_log(const NbProgram *program, NbError *error) {
    const NbGpu *gpu = program->gpu;
    size_t size = 0;
    clGetProgramBuildInfo(program->program, gpu->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log) return nb_fail_memory(error);
    clGetProgramBuildInfo(program->program, gpu->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    nb_error_set(error, "%s cannot build the kernels:\n%s", gpu->info.name, log);
    free(log);
    return NB_NO_RESOURCES;
}

NbStatus nb_program_build(NbGpu *gpu, const NbText *source, NbProgram **program, NbError *error) {
    NbProgram *made = source->failed ? NULL : malloc(sizeof *made);
    if (!made) return nb_fail_memory(error);
    *made = (NbProgram){.gpu = gpu, .next = gpu->programs};
    gpu->programs = made;

    const NbTuning *tuning = &gpu->tuning;
    char macros[256];
    snprintf(macros, sizeof macros,
             "#define VECTOR_LOOPS %d\n#define GROUP_SIZE %u\n#define BLOCK_SIZE %u\n"
             "#define SCAN_GROUP %u\n#define SCAN_QUADS %u\n",
             tuning->vector_loops, tuning->group_size, tuning->block_size, tuning->scan_group,
             tuning->scan_quads);
    const char *parts[] = {macros, nb_text_string(source)};
    cl_int result = CL_SUCCESS;
    made->program = clCreateProgramWithSource(gpu->context, NB_COUNT(parts), parts, NULL, &result);
    NB_TRY(nb_opencl_check(gpu, result, "take the kernels' source", error));

    /* No fast-math options: they would remove the checks for NaN. */
    result = clBuildProgram(made->program, 1, &gpu->device, "-cl-std=CL1.2 -w", NULL, NULL);
    if (result == CL_BUILD_PROGRAM_FAILURE) return fail_with_log(made, error);
    NB_TRY(nb_opencl_check(gpu, result, "build the kernels", error));
    *program = made;
    return NB_OK;
}

NbStatus nb_kernel_find(NbProgram *program, const char *name, NbKernel **kernel, NbError *error) {
    NbKernel *made = calloc(1, sizeof *made);
    if (!made) return nb_fail_memory(error);
    made->gpu = program->gpu;
    snprintf(made->name, sizeof made->name, "%s", name);
    NbKernel **last = &program->gpu->kernels;
    while (*last) last = &(*last)->next;
    *last = made;

    cl_int result = CL_SUCCESS;
    made->kernel = clCreateKernel(program->program, name, &result);
    NB_TRY(nb_opencl_check(program->gpu, result, "find a kernel", error));
    *kernel = made;
    return NB_OK;
}

static size_t count_arguments(const NbArguments *arguments) {
    size_t count = 0;
    while (arguments->items[count].buffer || arguments->items[count].value) count++;
    return count;
}

void nb_arguments_add(NbArguments *arguments, NbArgument argument) {
    size_t count = count_arguments(arguments);
    assert(count < NB_MAX_ARGUMENTS);
    arguments->items[count] = argument;
}

static cl_int set_arguments(NbKernel *kernel, const NbArguments *arguments) {
    cl_int result = CL_SUCCESS;
    size_t count = count_arguments(arguments);
    for (cl_uint k = 0; k < count && result == CL_SUCCESS; k++) {
        const NbArgument *argument = &arguments->items[k];
        result = argument->buffer
                     ? clSetKernelArg(kernel->kernel, k, sizeof(cl_mem), &argument->buffer->memory)
                     : clSetKernelArg(kernel->kernel, k, argument->size, argument->value);
    }
    return result;
}

NbStatus nb_kernel_launch(NbKernel *kernel, size_t groups, size_t group_size, const NbArguments *arguments,
                          NbError *error) {
    if (groups == 0) return NB_OK;
    NbGpu *gpu = kernel->gpu;
    if (gpu->pending_count == NB_PENDING_TIMINGS) nb_gpu_collect_timings(gpu);
    size_t items = groups * group_size;
    cl_event event = NULL;
    cl_int result = set_arguments(kernel, arguments);
    if (result == CL_SUCCESS) {
        result = clEnqueueNDRangeKernel(gpu->queue, kernel->kernel, 1, NULL, &items, &group_size, 0, NULL,
                                        gpu->profile ? &event : NULL);
    }
    if (event) {
        gpu->pending[gpu->pending_count].kernel = kernel;
        gpu->pending[gpu->pending_count++].event = event;
    }
    NbStatus status = nb_opencl_check(gpu, result, "run a kernel", error);
    if (status != NB_OK) nb_error_prefix(error, "%s", kernel->name);
    return status;
}

NbStatus nb_kernel_launch_over(NbKernel *kernel, size_t particles, const NbArguments *arguments,
                               NbError *error) {
    const NbTuning *tuning = &kernel->gpu->tuning;
    size_t per_group = (size_t)tuning->group_size * tuning->block_size;
    return nb_kernel_launch(kernel, (particles + per_group - 1) / per_group, tuning->group_size, arguments,
                            error);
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
