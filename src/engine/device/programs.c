/* Building programs. */
#include "engine/device/opencl.h"

#include "engine/device/build_log.h"

#include <stdlib.h>
#include <string.h>

#define OPTIONS "-cl-std=CL1.2 -w -cl-kernel-arg-info"

/* PoCL can fail a build while another process writes the same program to its cache. */
enum { BUILD_TRIES = 3 };

static NbStatus fail_with_log(const NbProgram *program, const char *source, NbError *error) {
    const NbGpu *gpu = program->gpu;
    size_t size = 0;
    clGetProgramBuildInfo(program->program, gpu->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log) return nb_fail_memory(error);
    clGetProgramBuildInfo(program->program, gpu->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    NbText located = {0};
    nb_build_log_locate(&located, log, source);
    nb_error_set(error, "%s " NB_BUILD_LOG_HEADING "%s", gpu->info.name,
                 located.failed ? log : nb_text_string(&located));
    nb_text_free(&located);
    free(log);
    return NB_NO_RESOURCES;
}

static NbStatus compile(NbProgram *program, const char *source, NbError *error) {
    const NbGpu *gpu = program->gpu;
    cl_int result = CL_SUCCESS;
    program->program = clCreateProgramWithSource(gpu->context, 1, &source, NULL, &result);
    NB_TRY(nb_opencl_check(gpu, result, "take the kernels' source", error));

    const char *options =
        strstr(source, NB_FLOAT_CONSTANTS) ? OPTIONS " -cl-single-precision-constant" : OPTIONS;
    /* No fast-math options: they would remove the checks for NaN. */
    result = CL_BUILD_PROGRAM_FAILURE;
    for (int tries = 0; tries < BUILD_TRIES && result == CL_BUILD_PROGRAM_FAILURE; tries++) {
        result = clBuildProgram(program->program, 1, &gpu->device, options, NULL, NULL);
    }
    if (result == CL_BUILD_PROGRAM_FAILURE) return fail_with_log(program, source, error);
    return nb_opencl_check(gpu, result, "build the kernels", error);
}

void nb_add_tuning_macros(NbText *source, const NbTuning *tuning) {
    nb_text_add(
        source,
        "#define VECTOR_LOOPS %d\n#define LANES %u\n#define GROUP_SIZE %u\n#define BLOCK_SIZE "
        "%u\n#define STRETCH_SIZE %u\n"
        "#define RADIX_SHARE %u\n#define SCAN_GROUP %u\n#define SCAN_QUADS %u\n#define RECENT_NVIDIA %d\n",
        tuning->vector_loops, tuning->lanes, tuning->group_size, tuning->block_size, tuning->stretch_size,
        tuning->radix_share, tuning->scan_group, tuning->scan_quads, tuning->recent_nvidia);
}

static NbStatus compile_tuned(NbProgram *program, const char *source, NbError *error) {
    NbText whole = {0};
    nb_add_tuning_macros(&whole, &program->gpu->tuning);
    nb_text_add(&whole, "%s", source);
    NbStatus status = whole.failed ? nb_fail_memory(error) : compile(program, nb_text_string(&whole), error);
    nb_text_free(&whole);
    return status;
}

static NbStatus find_or_build(NbGpu *gpu, NbText *source, NbProgram **program, NbError *error) {
    if (source->failed) return nb_fail_memory(error);
    for (NbProgram *built = gpu->programs; built; built = built->next) {
        if (strcmp(nb_text_string(&built->source), nb_text_string(source)) != 0) continue;
        *program = built;
        return NB_OK;
    }
    NbProgram *made = malloc(sizeof *made);
    if (!made) return nb_fail_memory(error);
    *made = (NbProgram){.gpu = gpu, .next = gpu->programs};
    gpu->programs = made;
    NB_TRY(compile_tuned(made, nb_text_string(source), error));
    made->source = *source;
    *source = (NbText){0};
    *program = made;
    return NB_OK;
}

NbStatus nb_program_build(NbGpu *gpu, NbText *source, NbProgram **program, NbError *error) {
    NbStatus status = find_or_build(gpu, source, program, error);
    nb_text_free(source);
    return status;
}
