/* Filling a kernel's parameters from the arguments that have their names. */
#include "engine/device/opencl.h"

#include <stdlib.h>
#include <string.h>

#define RANGE_NAME "range"

/* PoCL renames the built-in functions with macros, which also catch a parameter such as `step`. */
#define POCL_PREFIX "_cl_"

void nb_arguments_add(NbArguments *arguments, NbArgument argument) {
    while (arguments->items[arguments->counted].name) arguments->counted++;
    if (arguments->counted < NB_MAX_ARGUMENTS) {
        arguments->items[arguments->counted++] = argument;
    } else {
        arguments->overflowed = true;
    }
}

static NbStatus read_parameter(const NbKernel *kernel, cl_uint index, NbKernelParameter *parameter,
                               NbError *error) {
    const NbGpu *gpu = kernel->program->gpu;
    const char *action = "describe a kernel's parameters";
    size_t size = 0, prefix = strlen(POCL_PREFIX);
    cl_int result = clGetKernelArgInfo(kernel->kernel, index, CL_KERNEL_ARG_NAME, 0, NULL, &size);
    NB_TRY(nb_opencl_check(gpu, result, action, error));
    char *name = parameter->name = calloc(size + 1, 1);
    if (!name) return nb_fail_memory(error);
    result = clGetKernelArgInfo(kernel->kernel, index, CL_KERNEL_ARG_NAME, size, name, NULL);
    NB_TRY(nb_opencl_check(gpu, result, action, error));
    if (strncmp(name, POCL_PREFIX, prefix) == 0) memmove(name, name + prefix, strlen(name) - prefix + 1);

    cl_kernel_arg_address_qualifier space = 0;
    result = clGetKernelArgInfo(kernel->kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space,
                                NULL);
    parameter->is_buffer = space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT;
    parameter->is_range = strcmp(name, RANGE_NAME) == 0;
    parameter->place = NB_MAX_ARGUMENTS;
    return nb_opencl_check(gpu, result, action, error);
}

NbStatus nb_kernel_read_parameters(NbKernel *kernel, NbError *error) {
    cl_uint count = 0;
    cl_int result = clGetKernelInfo(kernel->kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
    NB_TRY(nb_opencl_check(kernel->program->gpu, result, "count a kernel's parameters", error));
    kernel->parameters = calloc(count + 1, sizeof *kernel->parameters);
    if (!kernel->parameters) return nb_fail_memory(error);
    kernel->parameter_count = count;
    for (cl_uint k = 0; k < count; k++) NB_TRY(read_parameter(kernel, k, &kernel->parameters[k], error));
    return NB_OK;
}

void nb_kernel_destroy(NbKernel *kernel) {
    if (kernel->kernel) clReleaseKernel(kernel->kernel);
    for (cl_uint k = 0; k < kernel->parameter_count; k++) free(kernel->parameters[k].name);
    free(kernel->parameters);
    free(kernel);
}

/* Compares the text, since a run-time name may be freed and its address used for another. */
static bool offers(const NbArgument *argument, const NbKernelParameter *parameter) {
    return (argument->buffer || argument->value) && strcmp(argument->name, parameter->name) == 0;
}

static NbStatus find_place(NbKernelParameter *parameter, const NbArguments *arguments, NbError *error) {
    const NbArgument *found = NULL;
    for (const NbArgument *item = arguments->items; item->name; item++) {
        if (!offers(item, parameter)) continue;
        if (found && (found->buffer != item->buffer || found->value != item->value))
            return nb_fail(error, NB_RUN_FAILED, "two different arguments are named '%s'", parameter->name);
        found = item;
    }
    if (!found)
        return nb_fail(error, NB_RUN_FAILED, "no argument is offered for the parameter '%s'",
                       parameter->name);
    parameter->place = (size_t)(found - arguments->items);
    return NB_OK;
}

static NbStatus set_argument(const NbKernel *kernel, cl_uint index, const NbArgument *argument,
                             NbError *error) {
    const NbKernelParameter *parameter = &kernel->parameters[index];
    if (parameter->is_buffer != (argument->buffer != NULL))
        return nb_fail(error, NB_RUN_FAILED, "the parameter '%s' takes %s", parameter->name,
                       parameter->is_buffer ? "a buffer, not a value" : "a value, not a buffer");
    cl_int result = argument->buffer
                        ? clSetKernelArg(kernel->kernel, index, sizeof(cl_mem), &argument->buffer->memory)
                        : clSetKernelArg(kernel->kernel, index, argument->size, argument->value);
    NbStatus status = nb_opencl_check(kernel->program->gpu, result, "take an argument", error);
    if (status != NB_OK) nb_error_prefix(error, "%s", parameter->name);
    return status;
}

NbStatus nb_kernel_bind(NbKernel *kernel, const NbRange *range, const NbArguments *arguments,
                        NbError *error) {
    if (arguments->overflowed)
        return nb_fail(error, NB_RUN_FAILED, "more than %d arguments are offered", NB_MAX_ARGUMENTS);
    for (cl_uint k = 0; k < kernel->parameter_count; k++) {
        NbKernelParameter *parameter = &kernel->parameters[k];
        if (parameter->is_range && range) {
            NB_TRY(set_argument(kernel, k, &NB_VALUE(range, *range), error));
            continue;
        }
        if (!offers(&arguments->items[parameter->place], parameter))
            NB_TRY(find_place(parameter, arguments, error));
        NB_TRY(set_argument(kernel, k, &arguments->items[parameter->place], error));
    }
    return NB_OK;
}
