/* Building programs. */
#include "engine/device/opencl.h"

#include "engine/device/build_log.h"

#include <stdlib.h>
#include <string.h>

/* No fast-math options: they would remove the checks for NaN. */
#define OPTIONS "-cl-std=CL1.2 -cl-kernel-arg-info"
#define USERS_OPTIONS OPTIONS " -cl-single-precision-constant"

/* In place of the option -w, after which NVIDIA's driver gives no warnings about later programs either. */
#define NO_WARNINGS "#pragma clang diagnostic push\n#pragma clang diagnostic ignored \"-Weverything\"\n"

/* PoCL can fail a build while another process writes the same program to its cache. */
enum { BUILD_TRIES = 3 };

static NbStatus read_log(const NbGpu *gpu, cl_program program, const char *source, NbText *located,
                         NbError *error) {
    size_t size = 0;
    clGetProgramBuildInfo(program, gpu->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (!log) return nb_fail_memory(error);
    clGetProgramBuildInfo(program, gpu->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    nb_build_log_locate(located, log, source);
    free(log);
    return located->failed ? nb_fail_memory(error) : NB_OK;
}

static NbStatus fail_with_log(const NbProgram *program, const char *source, NbError *error) {
    NbText log = {0};
    NbStatus status = read_log(program->gpu, program->program, source, &log, error);
    if (status == NB_OK)
        status = nb_fail(error, NB_NO_RESOURCES, "%s " NB_BUILD_LOG_HEADING "%s", program->gpu->info.name,
                         nb_text_string(&log));
    nb_text_free(&log);
    return status;
}

/* NVIDIA's cache of built programs drops their logs. Compiling without linking is quick, and never cached. */
static NbStatus take_warnings(NbProgram *program, const char *source, NbError *error) {
    const NbGpu *gpu = program->gpu;
    cl_program again = strstr(gpu->info.platform, "NVIDIA")
                           ? clCreateProgramWithSource(gpu->context, 1, &source, NULL, NULL)
                           : NULL;
    if (again) clCompileProgram(again, 1, &gpu->device, USERS_OPTIONS, 0, NULL, NULL, NULL, NULL);
    NbText log = {0};
    NbStatus status = read_log(gpu, again ? again : program->program, source, &log, error);
    if (status == NB_OK) nb_build_log_warnings(&program->warnings, nb_text_string(&log));
    nb_text_free(&log);
    if (again) clReleaseProgram(again);
    return status;
}

const char *nb_program_warnings(const NbProgram *program) {
    return nb_text_string(&program->warnings);
}

static NbStatus compile(NbProgram *program, const char *source, NbError *error) {
    const NbGpu *gpu = program->gpu;
    cl_int result = CL_SUCCESS;
    program->program = clCreateProgramWithSource(gpu->context, 1, &source, NULL, &result);
    NB_TRY(nb_opencl_check(gpu, result, "take the kernels' source", error));

    bool has_users_text = strstr(source, NB_USERS_TEXT) != NULL;
    const char *options = has_users_text ? USERS_OPTIONS : OPTIONS;
    result = CL_BUILD_PROGRAM_FAILURE;
    for (int tries = 0; tries < BUILD_TRIES && result == CL_BUILD_PROGRAM_FAILURE; tries++) {
        result = clBuildProgram(program->program, 1, &gpu->device, options, NULL, NULL);
    }
    if (result == CL_BUILD_PROGRAM_FAILURE) return fail_with_log(program, source, error);
    NB_TRY(nb_opencl_check(gpu, result, "build the kernels", error));
    return has_users_text ? take_warnings(program, source, error) : NB_OK;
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
    nb_text_add(&whole, NO_WARNINGS);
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
