/* The structs come from every abi.h under kernels/, by scripts/abi_types.py. */
#include "unit.h"

#include "abi_types.h"
#include "base/embedded.h"
#include "engine/device/gpu.h"

#define ROW(type) {#type, sizeof(type)},

static const struct {
    const char *name;
    size_t size;
} structs[] = {ABI_STRUCTS(ROW)};

static NbStatus measure_on_device(NbGpu *gpu, uint32_t *sizes, NbError *error) {
    static const char *const headers[] = {ABI_HEADERS};
    NbText source = {0};
    for (size_t k = 0; k < NB_COUNT(headers); k++) nb_add_kernel_file(&source, headers[k]);
    nb_text_add(&source, "kernel void measure(global uint *sizes) {\n");
    for (size_t k = 0; k < NB_COUNT(structs); k++)
        nb_text_add(&source, "sizes[%zu] = sizeof(%s);\n", k, structs[k].name);
    nb_text_add(&source, "}\n");

    NbProgram *program = NULL;
    NbBuffer *buffer = NULL;
    size_t bytes = NB_COUNT(structs) * sizeof *sizes;
    NB_TRY(nb_program_build(gpu, &source, &program, error));
    NB_TRY(nb_buffer_create(gpu, bytes, &buffer, error));
    NB_TRY(nb_launch_groups(program, "measure", 1, 1, &(NbArguments){{NB_BUFFER(sizes, buffer)}}, error));
    return nb_buffer_read(buffer, 0, bytes, sizes, error);
}

TEST(host_and_device_agree_on_the_size_of_each_struct) {
    NbError error;
    NbGpu *gpu = NULL;
    uint32_t sizes[NB_COUNT(structs)] = {0};
    assert_ok(nb_gpu_open(&(NbRunOptions){0}, &gpu, &error));
    assert_ok(measure_on_device(gpu, sizes, &error));
    nb_gpu_close(gpu);
    for (size_t k = 0; k < NB_COUNT(structs); k++) {
        if (sizes[k] != structs[k].size)
            fail_msg("%s has %zu bytes on the host and %u on the device", structs[k].name, structs[k].size,
                     sizes[k]);
    }
}

RUN_TESTS(cmocka_unit_test(host_and_device_agree_on_the_size_of_each_struct))
