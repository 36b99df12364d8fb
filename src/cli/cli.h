/* What the files of the nbsim command share. */
#pragma once

#include "api/nbsim.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define BIT(option) (1U << (option))

/* In the order of the help. */
enum {
    OPTION_RADIUS,
    OPTION_OUTPUT,
    OPTION_OUTPUT_FILE,
    OPTION_PICTURE,
    OPTION_PAIRS,
    OPTION_QUERY,
    OPTION_COLUMNS,
    OPTION_QUERY_COLUMNS,
    OPTION_PERIODIC,
    OPTION_SEARCH,
    OPTION_SET,
    OPTION_DEVICE,
    OPTION_OVERWRITE,
    OPTION_RESUME,
    OPTION_MAX_WALL_TIME,
    OPTION_SHARD,
    OPTION_QUIET,
    OPTION_JSON,
    OPTION_PROFILE,
    OPTION_VERIFY,
    OPTION_HELP,
    OPTION_COUNT
};

typedef struct {
    const char **operands, **settings;
    size_t operand_count, setting_count;
    const char *value[OPTION_COUNT]; /* NULL if the option was not given; empty for a flag that was */
    NbRanks *ranks;
} Arguments;

typedef struct {
    const char *name, *british_name, *operands, *summary, *details;
    size_t least_operands, most_operands;
    unsigned options, required;             /* BIT(OPTION_*) */
    int (*run)(const Arguments *arguments); /* returns the exit code */
    bool is_python;                         /* or the Python package runs it */
    bool stops_on_signals;
    bool shares_work; /* with the other ranks, under mpirun */
} Command;

extern const Command run_command, check_command, devices_command, example_command, bench_command,
    neighbors_command, clusters_command, terrain_command, schema_command, plot_command, surface_command,
    report_command;

/* python.c. The first word is replaced, and the last is NULL. It returns only on failure. */
int run_python_command(const char *name, char **words);

/* The same, but it waits for the command to end, and returns its exit code. */
int call_python_command(const char *name, char **words);

/* picture.c. These return the exit code. */
int check_picture_option(const Arguments *arguments);
int draw_first_state(const char *folder, const char *file);
int make_scratch_folder(char *path, size_t size);
void remove_scratch_folder(const char *path);

/* arguments.c. The words start with the command's name. Free the arguments whether or not parsing succeeds.
 */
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

/* stopping.c */
enum { EXIT_OUT_OF_TIME = 75 };

/* Call before any thread is made. Until they are deferred, the signals end the process at once. */
void watch_stop_signals(void);
void defer_stop_signals(void);
int stop_signal(void); /* the first that came, or 0 */
double wall_seconds(void);
bool parse_duration(const char *text, double *seconds);

/* progress.c */
typedef struct {
    bool on_terminal, drawn;
    double start, last_shown; /* in seconds of stepping */
    int64_t last_steps;
    double last_fraction;
    double steps_per_second, fraction_per_second;
} ProgressBar;

ProgressBar progress_start(const NbProgress *progress);
void progress_show(ProgressBar *bar, const NbProgress *progress);
void progress_erase(ProgressBar *bar);
