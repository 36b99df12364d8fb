/* What the files of nbsim bench share. */
#pragma once

#include "cli/cli.h"

typedef struct {
    const Arguments *arguments;
    NbDeviceInfo device;
    size_t reported; /* trials */
} Bench;

enum { MOST_BENCH_SETTINGS = 64, MOST_KERNELS = 128 };

/* One timed run. */
typedef struct {
    const char *name, *variant, *json;
    NbLoops loops;
    const char *settings[2 * MOST_BENCH_SETTINGS];
    size_t setting_count;

    NbProgress progress;
    uint64_t particles; /* fluid and walls together */
    double start_seconds, grid_seconds;
    NbKernelTime kernels[MOST_KERNELS]; /* their names go with the simulation */
    size_t kernel_count;
} Trial;

/* bench.c */

/* Adds up to `count`, or up to the first NULL. */
void add_settings(Trial *trial, const char *const *more, size_t count);
NbStatus measure_trial(Bench *bench, Trial *trial, NbError *error);

/* bench_cases.c */
typedef enum { RUNS_ANYWHERE, RUNS_ON_A_GPU, RUNS_IF_NAMED } CaseSize;

typedef struct {
    const char *name, *json;
    CaseSize size;
} Case;

extern const Case bench_cases[]; /* the last has no name */

/* bench_report.c. A report is either tables or JSON; what is meant for the other is dropped. */
void begin_report(const Bench *bench);
void print_in_table(const Bench *bench, const char *format, ...) __attribute__((format(printf, 2, 3)));
void print_in_json(Bench *bench, const Trial *trial);
void end_report(const Bench *bench);

/* strategies.c */
NbStatus compare_strategies(Bench *bench, NbError *error);
