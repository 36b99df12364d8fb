/* What nbsim bench prints. */
#include "cli/bench.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { REPORT_VERSION = 1 };

static bool wants_json(const Bench *bench) {
    return bench->arguments->value[OPTION_JSON] != NULL;
}

static void print_text(const char *before, const char *text) {
    printf("%s\"", before);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < ' ') {
            printf("\\u%04x", *at);
        } else {
            printf("%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
        }
    }
    printf("\"");
}

void begin_report(const Bench *bench) {
    const NbDeviceInfo *device = &bench->device;
    print_in_table(bench, "nbsim %s on %s\n", nbsim_version(), device->name);
    if (!wants_json(bench)) return;
    printf("{\"format_version\": %d, \"nbsim_version\": \"%s\",\n", REPORT_VERSION, nbsim_version());
    print_text(" \"device\": {\"name\": ", device->name);
    print_text(", \"platform\": ", device->platform);
    printf(", \"is_gpu\": %s, \"compute_units\": %d, \"memory_bytes\": %" PRIu64 "},\n \"results\": [",
           device->is_gpu ? "true" : "false", device->compute_units, device->memory_bytes);
}

void print_in_table(const Bench *bench, const char *format, ...) {
    if (wants_json(bench)) return;
    va_list values;
    va_start(values, format);
    vprintf(format, values);
    va_end(values);
    fflush(stdout);
}

static void print_kernels(const Trial *trial) {
    printf(",\n   \"kernels\": [");
    for (size_t k = 0, printed = 0; k < trial->kernel_count; k++) {
        NbKernelTime time = trial->kernels[k];
        if (time.launches == 0) continue;
        printf("%s\n    {\"name\": \"%s\", \"launches\": %" PRIu64 ", \"seconds\": %.6g}",
               printed++ ? "," : "", time.name, time.launches, time.seconds);
    }
    printf("]");
}

void print_in_json(Bench *bench, const Trial *trial) {
    if (!wants_json(bench)) return;
    const NbProgress *run = &trial->progress;
    printf("%s\n  {\"case\": \"%s\", \"variant\": \"%s\", \"particles\": %" PRIu64
           ", \"mobile_particles\": %" PRIu64 ", \"steps\": %" PRId64
           ", \"time\": %.9g, \"rebuilds\": %" PRIu64 ",\n",
           bench->reported++ ? "," : "", trial->name, trial->variant, trial->particles, run->particles,
           run->steps, run->time, run->rebuilds);
    printf("   \"step_seconds\": %.6g, \"start_seconds\": %.6g, \"grid_seconds\": %.6g, \"device_bytes\": "
           "%" PRIu64,
           run->step_seconds, trial->start_seconds, trial->grid_seconds, run->device_bytes);
    printf(",\n   \"scenario\": %s,\n   \"settings\": [", trial->json);
    for (size_t k = 0; k < trial->setting_count; k++) print_text(k ? ", " : "", trial->settings[k]);
    printf("]");
    if (bench->arguments->value[OPTION_PROFILE]) print_kernels(trial);
    printf("}");
    fflush(stdout);
}

void end_report(const Bench *bench) {
    if (wants_json(bench)) printf("]}\n");
}
