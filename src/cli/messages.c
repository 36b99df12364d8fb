/* Messages, and numbers as people read them. */
#include "cli/cli.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

int report_error(int code, const char *format, ...) {
    fputs("nbsim: error: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    return code;
}

int report_status(NbStatus status, const NbError *error) {
    return status == NB_OK ? 0 : report_error((int)status, "%s", error->message);
}

void warn_of_hidden_driver(void) {
    const char *advice = nbsim_driver_advice();
    if (advice) fprintf(stderr, "nbsim: warning: %s\n", advice);
}

void print_kernel_times(NbSimulation *simulation) {
    fprintf(stderr, "  %-18s %10s %10s %12s\n", "kernel", "launches", "seconds", "ms a launch");
    NbKernelTime time;
    for (size_t k = 0; nbsim_kernel_time(simulation, k, &time); k++) {
        if (time.launches == 0) continue;
        fprintf(stderr, "  %-18s %10" PRIu64 " %10.4f %12.4f\n", time.name, time.launches, time.seconds,
                1e3 * time.seconds / (double)time.launches);
    }
}

Label count_label(uint64_t count) {
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count), used = 0;
    Label label = {""};
    for (int k = 0; k < length; k++) {
        if (k > 0 && (length - k) % 3 == 0) label.text[used++] = ',';
        label.text[used++] = digits[k];
    }
    return label;
}

Label bytes_label(uint64_t bytes) {
    Label label;
    double mebibytes = (double)bytes / 0x1p20;
    if (mebibytes < 1024) {
        snprintf(label.text, sizeof label.text, "%.1f MiB", mebibytes);
    } else {
        snprintf(label.text, sizeof label.text, "%.1f GiB", mebibytes / 1024);
    }
    return label;
}

Label duration_label(double seconds) {
    Label label;
    if (seconds < 100) {
        snprintf(label.text, sizeof label.text, "%.*f s", seconds < 10 ? 2 : 0, seconds);
    } else if (seconds < 6000) {
        snprintf(label.text, sizeof label.text, "%.0f min", seconds / 60);
    } else {
        snprintf(label.text, sizeof label.text, "%.3g h", seconds / 3600);
    }
    return label;
}
