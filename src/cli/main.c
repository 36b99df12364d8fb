/* The nbsim command: picks a subcommand and runs it. */
#include "cli/cli.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const Command *const commands[] = {&run_command,       &check_command,    &plot_command,
                                          &surface_command,   &report_command,   &devices_command,
                                          &example_command,   &schema_command,   &bench_command,
                                          &neighbors_command, &clusters_command, &terrain_command};

static void print_help(FILE *stream) {
    fprintf(stream, "nbsim simulates fluids (SPH) and collective motion on any GPU or CPU.\n\n"
                    "Usage: nbsim COMMAND [options]\n\nCommands:\n");
    for (size_t k = 0; k < COUNT(commands); k++) {
        fprintf(stream, "  %-9s %-9s  %s\n", commands[k]->name, commands[k]->operands, commands[k]->summary);
    }
    fprintf(stream,
            "\nTo begin:\n"
            "  nbsim example dam_break_2d > dam.json\n"
            "  nbsim run dam.json\n\n"
            "'nbsim COMMAND --help' describes a command, and 'nbsim --version' gives the version.\n"
            "Exit codes: 0 done; 1 the simulation failed; 2 bad arguments or input; 3 no usable device\n"
            "or not enough memory; 4 output could not be written; 75 stopped at --max-wall-time;\n"
            "128 + N stopped by signal N.\n");
}

static const Command *find_command(const char *name) {
    for (size_t k = 0; k < COUNT(commands); k++) {
        const char *british = commands[k]->british_name;
        if (strcmp(commands[k]->name, name) == 0 || (british && strcmp(british, name) == 0))
            return commands[k];
    }
    return NULL;
}

static int parse_and_run(const Command *command, int count, char **words, NbRanks *ranks) {
    Arguments arguments;
    int code = parse_arguments(command, count, words, &arguments);
    arguments.ranks = ranks;
    if (code == 0 && arguments.value[OPTION_HELP]) {
        print_command_help(command);
    } else if (code == 0) {
        code = command->run(&arguments);
    }
    free_arguments(&arguments);
    return code;
}

/* All ranks have the same to say, so only the first speaks. With glibc, what a driver or MPI writes still
 * gets out. */
static void fall_silent(void) {
#ifdef __GLIBC__
    FILE *nowhere = fopen("/dev/null", "w");
    if (nowhere) stdout = stderr = nowhere;
#else
    if (freopen("/dev/null", "w", stdout)) (void)!freopen("/dev/null", "w", stderr);
#endif
}

static int execute(const Command *command, int count, char **words) {
    if (command->stops_on_signals) watch_stop_signals();
    NbRanks *ranks = NULL;
    NbError error;
    NbStatus status = command->shares_work ? nbsim_ranks_join(&ranks, &error) : NB_OK;
    if (status != NB_OK) return report_status(status, &error);
    if (nbsim_ranks_info(ranks).rank > 0) fall_silent();
    int code = parse_and_run(command, count, words, ranks);
    fflush(stdout); /* a launcher ends the job as soon as one rank has failed */
    return nbsim_ranks_leave(ranks, code);
}

static int dispatch(int count, char **words) {
    const Command *command = find_command(words[0]);
    if (command && command->is_python) return run_python_command(command->name, words);
    if (command) return execute(command, count, words);
    if (strcmp(words[0], "--version") == 0) {
        printf("nbsim %s\n", nbsim_version());
        return 0;
    }
    if (strcmp(words[0], "--help") != 0 && strcmp(words[0], "-h") != 0 && strcmp(words[0], "help") != 0) {
        report_error(NB_BAD_INPUT, "there is no command '%s'\n", words[0]);
        print_help(stderr);
        return NB_BAD_INPUT;
    }
    command = count > 1 ? find_command(words[1]) : NULL;
    if (command) {
        print_command_help(command);
    } else {
        print_help(stdout);
    }
    return 0;
}

/* Or else the first files that are opened would take their numbers, and get the console's lines. Output to a
 * closed stdout is still an error. */
static void plug_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDERR_FILENO ? O_WRONLY : O_RDONLY);
    }
}

int main(int argc, char **argv) {
    plug_closed_streams();
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit is then an error that can be reported */
    if (argc < 2) {
        print_help(stderr);
        return NB_BAD_INPUT;
    }
    int code = dispatch(argc - 1, argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout)) return code;
    return report_error(NB_WRITE_FAILED, "cannot write to standard output");
}
