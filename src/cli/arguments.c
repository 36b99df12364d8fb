/* Options, and the help that describes them. */
#include "cli/cli.h"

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

static const Option *find_option(const Command *command, const char *word) {
    if (strcmp(word, "-h") == 0) word = "--help";
    size_t length = strcspn(word, "=");
    for (const Option *option = options; option < options + COUNT(options); option++) {
        bool named = strlen(option->name) == length && strncmp(option->name, word, length) == 0;
        if (named && takes(command, option)) return option;
    }
    return NULL;
}

static int refuse_option(const Command *command, const char *word) {
    char known[256] = "";
    for (const Option *option = options; option < options + COUNT(options); option++) {
        size_t used = strlen(known);
        if (takes(command, option)) snprintf(known + used, sizeof known - used, " %s", option->name);
    }
    return report_error(NB_BAD_INPUT, "'nbsim %s' has no option %s; it takes%s", command->name, word, known);
}

/* Takes the option at `*at`, and moves past its value. */
static int take_option(const Command *command, int count, char **words, int *at, Arguments *arguments) {
    const Option *option = find_option(command, words[*at]);
    if (!option) return refuse_option(command, words[*at]);
    const char *equals = strchr(words[*at], '='), *value = equals ? equals + 1 : NULL;
    if (value && !option->value) return report_error(NB_BAD_INPUT, "%s takes no value", option->name);
    if (!value && option->value) {
        if (*at + 1 == count || strncmp(words[*at + 1], "--", 2) == 0) {
            return report_error(NB_BAD_INPUT, "%s needs a value: %s %s", option->name, option->name,
                                option->value);
        }
        value = words[++*at];
    }
    arguments->value[option - options] = value ? value : "";
    if (option == &options[OPTION_SET]) arguments->settings[arguments->setting_count++] = value;
    return 0;
}

int parse_arguments(const Command *command, int count, char **words, Arguments *arguments) {
    *arguments = (Arguments){.operands = calloc((size_t)count + 1, sizeof(char *)),
                             .settings = calloc((size_t)count + 1, sizeof(char *))};
    if (!arguments->operands || !arguments->settings) return report_error(NB_NO_RESOURCES, "out of memory");
    bool options_ended = false;
    for (int at = 0; at < count; at++) {
        if (options_ended || words[at][0] != '-') {
            arguments->operands[arguments->operand_count++] = words[at];
        } else if (strcmp(words[at], "--") == 0) {
            options_ended = true;
        } else if (take_option(command, count, words, &at, arguments) != 0) {
            return NB_BAD_INPUT;
        }
    }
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
