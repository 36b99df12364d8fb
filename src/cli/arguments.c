/* Options, and the help that describes them. */
#include "cli/cli.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name, *value, *help;
} Option;

static const Option options[OPTION_COUNT] = {
    [OPTION_RADIUS] = {"--radius", "R", "points closer than this are neighbors"},
    [OPTION_OUTPUT] = {"--output", "DIR", "the folder to write to"},
    [OPTION_OUTPUT_FILE] = {"--output", "FILE", "a .csv file, or for HDF5 a .hdf, .hdf5 or .h5 file"},
    [OPTION_PICTURE] = {"--picture", "FILE", "draw the scene, with its probes and openings, as in scene.png"},
    [OPTION_PAIRS] = {"--pairs", NULL, "list the pairs and their distances, not the counts"},
    [OPTION_QUERY] = {"--query", "POINTS", "find the neighbors that these have among the first points"},
    [OPTION_COLUMNS] = {"--columns", "NAMES", "what a CSV file's columns are, as in skip,y,x,z"},
    [OPTION_QUERY_COLUMNS] = {"--query-columns", "NAMES", "the same for the file of --query"},
    [OPTION_PERIODIC] = {"--periodic", "LX,LY[,LZ]",
                         "the sides of a periodic box, by default a snapshot's own; 0 leaves an axis open"},
    [OPTION_SEARCH] = {"--search", "S", "auto (the default), grid, hash or brute"},
    [OPTION_SET] = {"--set", "KEY=VALUE",
                    "change a key, as in model.spacing=0.005; null removes it; may repeat"},
    [OPTION_DEVICE] = {"--device", "D",
                       "cpu, gpu, an index or part of a name (default: $NBSIM_DEVICE, else the best)"},
    [OPTION_OVERWRITE] = {"--overwrite", NULL, "replace the output that is already there"},
    [OPTION_RESUME] = {"--resume", NULL, "go on from the folder's last checkpoint; with none, start afresh"},
    [OPTION_MAX_WALL_TIME] = {"--max-wall-time", "T",
                              "stop with exit code 75 after T: seconds, or as in 90m, 11h45m or 11:45:00"},
    [OPTION_SHARD] = {"--shard", "K/N",
                      "run every Nth member of a sweep; a last --resume without it joins them"},
    [OPTION_QUIET] = {"--quiet", NULL, "print only errors"},
    [OPTION_JSON] = {"--json", NULL, "print the results as JSON, with the device and each scenario"},
    [OPTION_PROFILE] = {"--profile", NULL, "print the time spent in each kernel"},
    [OPTION_VERIFY] = {"--verify", NULL, "check the neighbors against brute force before every pass; slow"},
    [OPTION_HELP] = {"--help", NULL, "show this help"},
};

static bool takes(const Command *command, const Option *option) {
    return ((command->options | BIT(OPTION_HELP)) & BIT(option - options)) != 0;
}

void print_command_help(const Command *command) {
    printf("Usage: nbsim %s%s%s", command->name, *command->operands ? " " : "", command->operands);
    for (int k = 0; k < OPTION_COUNT; k++) {
        if (command->required & BIT(k) && options[k].value)
            printf(" %s %s", options[k].name, options[k].value);
    }
    printf(" [options]\n\n%s.\n%s\nOptions:\n", command->summary, command->details);
    for (const Option *option = options; option < options + COUNT(options); option++) {
        if (!takes(command, option)) continue;
        printf("  %s %-*s %s\n", option->name, 21 - (int)strlen(option->name),
               option->value ? option->value : "", option->help);
    }
}

/* What getopt_long returns for an operand, and for the first of the options. */
enum { OPERAND = 1, FIRST_OPTION = 256 };

/* The minus keeps operands in their places, even under POSIXLY_CORRECT. The colon leaves the messages to us.
 */
#define SHORT_OPTIONS "-:h"

static void list_long_options(const Command *command, struct option *list) {
    for (int k = 0; k < OPTION_COUNT; k++) {
        if (!takes(command, &options[k])) continue;
        *list++ = (struct option){options[k].name + strlen("--"),
                                  options[k].value ? required_argument : no_argument, NULL, FIRST_OPTION + k};
    }
    *list = (struct option){0};
}

/* getopt_long also takes abbreviations. They are refused, since a slip such as --over would destroy a run. */
static const Option *option_named(int code, const char *word) {
    if (strcmp(word, "-h") == 0) return &options[OPTION_HELP];
    if (code < FIRST_OPTION) return NULL;
    const Option *option = &options[code - FIRST_OPTION];
    return strcspn(word, "=") == strlen(option->name) ? option : NULL;
}

static int refuse_option(const Command *command, const char *word) {
    char known[256] = "";
    for (const Option *option = options; option < options + COUNT(options); option++) {
        size_t used = strlen(known);
        if (takes(command, option)) snprintf(known + used, sizeof known - used, " %s", option->name);
    }
    return report_error(NB_BAD_INPUT, "'nbsim %s' has no option %s; it takes%s", command->name, word, known);
}

/* `code` is what getopt_long made of the word. */
static int take_option(const Command *command, int code, const char *word, Arguments *arguments) {
    const Option *option = option_named(code == '?' || code == ':' ? optopt : code, word);
    if (!option) return refuse_option(command, word);
    if (code == '?') return report_error(NB_BAD_INPUT, "%s takes no value", option->name);
    /* A value that was forgotten must not swallow the next option. */
    if (code == ':' || (option->value && !strchr(word, '=') && strncmp(optarg, "--", 2) == 0)) {
        return report_error(NB_BAD_INPUT, "%s needs a value: %s %s", option->name, option->name,
                            option->value);
    }
    arguments->value[option - options] = option->value ? optarg : "";
    if (option == &options[OPTION_SET]) arguments->settings[arguments->setting_count++] = optarg;
    return 0;
}

static int take_words(const Command *command, int count, char **words, Arguments *arguments) {
    struct option list[OPTION_COUNT + 1];
    list_long_options(command, list);
    optind = 0; /* starts afresh, in case MPI has used getopt */
    for (int at = 1, code = 0; (code = getopt_long(count, words, SHORT_OPTIONS, list, NULL)) != -1;
         at = optind) {
        if (code == OPERAND && strcmp(optarg, "-") != 0) {
            arguments->operands[arguments->operand_count++] = optarg;
        } else if (take_option(command, code, words[at], arguments) != 0) {
            return NB_BAD_INPUT;
        }
    }
    while (optind < count) arguments->operands[arguments->operand_count++] = words[optind++];
    return 0;
}

int parse_arguments(const Command *command, int count, char **words, Arguments *arguments) {
    *arguments = (Arguments){.operands = calloc((size_t)count, sizeof(char *)),
                             .settings = calloc((size_t)count, sizeof(char *))};
    if (!arguments->operands || !arguments->settings) return report_error(NB_NO_RESOURCES, "out of memory");
    if (take_words(command, count, words, arguments) != 0) return NB_BAD_INPUT;
    if (arguments->value[OPTION_HELP]) return 0;
    if (arguments->operand_count < command->least_operands) {
        return report_error(NB_BAD_INPUT, "%s is missing; see 'nbsim %s --help'", command->operands,
                            command->name);
    }
    if (arguments->operand_count > command->most_operands) {
        return report_error(NB_BAD_INPUT, "unexpected argument '%s'; see 'nbsim %s --help'",
                            arguments->operands[command->most_operands], command->name);
    }
    for (int k = 0; k < OPTION_COUNT; k++) {
        if (!(command->required & BIT(k)) || arguments->value[k]) continue;
        return report_error(NB_BAD_INPUT, "%s %s is missing: %s", options[k].name, options[k].value,
                            options[k].help);
    }
    return 0;
}

void free_arguments(Arguments *arguments) {
    free(arguments->operands);
    free(arguments->settings);
}
