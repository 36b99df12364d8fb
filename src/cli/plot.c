/* nbsim plot, which hands over to the Python package. */
#include "cli/cli.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PROGRAM "nbsim-plot"

/* The one that was installed beside this command comes first, since its environment need not be active. */
static int hand_over(char **words) {
    char path[PATH_MAX + sizeof PROGRAM] = "";
    char *slash = readlink("/proc/self/exe", path, PATH_MAX - 1) > 0 ? strrchr(path, '/') : NULL;
    if (slash) memcpy(slash + 1, PROGRAM, sizeof PROGRAM);
    words[0] = PROGRAM;
    if (slash) execv(path, words);
    execvp(PROGRAM, words);
    if (errno != ENOENT && errno != ENOTDIR)
        return report_error(NB_NO_RESOURCES, "cannot start " PROGRAM ": %s", strerror(errno));
    return report_error(NB_NO_RESOURCES, "pictures need nbsim's Python package. In a Python environment, and "
                                         "in the folder of nbsim's source, run:\n"
                                         "  pip install '.[plot]'");
}

const Command plot_command = {
    .name = "plot",
    .operands = "FOLDER",
    .summary = "Make a movie, pictures or charts of a run or a sweep",
    .details = "It needs the Python package, and no display. 'nbsim plot --help' lists its options.\n",
    .hand_over = hand_over,
};
