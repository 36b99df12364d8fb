/* nbsim devices, example and schema. */
#include "cli/cli.h"

#include <stdio.h>
#include <stdlib.h>

static int list_devices(const Arguments *arguments) {
    (void)arguments;
    NbDeviceInfo devices[NB_MAX_DEVICES], chosen = {.index = -1};
    int count = 0;
    NbError error;
    NbStatus status = nbsim_list_devices(devices, &count, &error);
    if (status != NB_OK) return report_status(status, &error);
    if (nbsim_find_device(NULL, &chosen, &error) != NB_OK) {
        fprintf(stderr, "nbsim: warning: NBSIM_DEVICE: %s\n", error.message);
    }
    for (const NbDeviceInfo *device = devices; device < devices + count; device++) {
        printf("%d  %s  %s (%s; %d compute units, %s)%s\n", device->index, device->is_gpu ? "GPU" : "CPU",
               device->name, device->platform, device->compute_units, bytes_label(device->memory_bytes).text,
               device->index == chosen.index ? "  [default]" : "");
    }
    warn_of_hidden_driver();
    return 0;
}

static int show_examples(const Arguments *arguments) {
    NbExample example;
    if (arguments->operand_count == 0) {
        for (size_t k = 0; nbsim_example_at(k, &example); k++)
            printf("%-18s %s\n", example.name, example.description);
        return 0;
    }
    NbError error;
    NbStatus status = nbsim_find_example(arguments->operands[0], &example, &error);
    if (status == NB_OK) fputs(example.json, stdout);
    return report_status(status, &error);
}

static int show_schema(const Arguments *arguments) {
    (void)arguments;
    char *json = NULL;
    NbError error;
    NbStatus status = nbsim_schema(&json, &error);
    if (status == NB_OK) fputs(json, stdout);
    free(json);
    return report_status(status, &error);
}

const Command schema_command = {
    .name = "schema",
    .operands = "",
    .summary = "Print the JSON Schema of a scenario",
    .details = "Save it, and name that file under \"$schema\" in a scenario: editors then complete and check "
               "the keys.\n",
    .run = show_schema,
};

const Command devices_command = {
    .name = "devices",
    .operands = "",
    .summary = "List the OpenCL devices, and mark the default",
    .details = "Pick another with --device or NBSIM_DEVICE: cpu, gpu, its index or part of its name.\n",
    .run = list_devices,
};

const Command example_command = {
    .name = "example",
    .operands = "[NAME]",
    .summary = "List the built-in scenarios, or print one",
    .details = "To start from one: nbsim example dam_break_2d > dam.json\n",
    .most_operands = 1,
    .run = show_examples,
};
