/* What the files of the nbsim command share. */
#pragma once

#include "api/nbsim.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum {
    OPTION_OUTPUT = 1 << 0,
    OPTION_SET = 1 << 1,
    OPTION_DEVICE = 1 << 2,
    OPTION_OVERWRITE = 1 << 3,
    OPTION_QUIET = 1 << 4,
    OPTION_PROFILE = 1 << 5,
    OPTION_HELP = 1 << 6,
};

typedef struct {
    const char **operands, **settings; /* each has room for one more */
    size_t operand_count, setting_count;
    const char *output, *device;
    unsigned given; /* OPTION_* bits */
} Arguments;

typedef struct {
    const char *name, *operands, *summary, *details;
    size_t least_operands, most_operands;
    unsigned options;
    int (*run)(const Arguments *arguments); /* returns the exit code */
} Command;

extern const Command run_command, check_command, devices_command, example_command, bench_command;

/* arguments.c. Free the arguments whether or not parsing succeeds. */
int parse_arguments(const Command *command, int count, char **words, Arguments *arguments);
void free_arguments(Arguments *arguments);
void print_command_help(const Command *command);

/* messages.c. These print to standard error, and return the exit code. */
int report_error(int code, const char *format, ...) __attribute__((format(printf, 2, 3)));
int report_status(NbStatus status, const NbError *error);
void warn_of_hidden_driver(void);
void print_kernel_times(NbSimulation *simulation);

/* Returned by value, for use as an argument. */
typedef struct {
    char text[32];
} Label;

Label count_label(uint64_t count);
Label bytes_label(uint64_t bytes);
Label duration_label(double seconds);

/* progress.c */
typedef struct {
    bool on_terminal, drawn;
    double last_shown; /* in seconds of stepping */
    int64_t last_steps;
    double last_fraction;
    double steps_per_second, fraction_per_second;
} ProgressBar;

ProgressBar progress_start(void);
void progress_show(ProgressBar *bar, const NbProgress *progress);
void progress_erase(ProgressBar *bar);
