/* The commands that are handed over to the Python package, whose programs are named nbsim-COMMAND. */
#include "cli/cli.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The one that was installed beside this command comes first, since its environment need not be active. */
int run_python_command(const char *name, char **words) {
    char program[32], path[PATH_MAX + sizeof program] = "";
    snprintf(program, sizeof program, "nbsim-%s", name);
    char *slash = readlink("/proc/self/exe", path, PATH_MAX - 1) > 0 ? strrchr(path, '/') : NULL;
    if (slash) memcpy(slash + 1, program, sizeof program);
    words[0] = program;
    if (slash) execv(path, words);
    execvp(program, words);
    if (errno != ENOENT && errno != ENOTDIR)
        return report_error(NB_NO_RESOURCES, "cannot start %s: %s", program, strerror(errno));
    return report_error(NB_NO_RESOURCES,
                        "this needs nbsim's Python package. In a Python environment, and in the folder of "
                        "nbsim's source, run:\n  pip install '.[%s]'",
                        name);
}

int call_python_command(const char *name, char **words) {
    fflush(NULL);
    pid_t child = fork();
    if (child < 0) return report_error(NB_NO_RESOURCES, "cannot start nbsim %s: %s", name, strerror(errno));
    if (child == 0) _exit(run_python_command(name, words));
    signal(SIGINT, SIG_IGN); /* Ctrl-C ends the child, and the caller can then tidy up */
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

const Command plot_command = {
    .name = "plot",
    .operands = "FOLDER",
    .summary = "Make a movie, pictures or charts of a run or a sweep",
    .details = "It needs the Python package, and no display. 'nbsim plot --help' lists its options.\n",
    .is_python = true,
};

const Command surface_command = {
    .name = "surface",
    .operands = "FOLDER",
    .summary = "Write the water's surface and the solids as meshes",
    .details = "It needs the Python package. 'nbsim surface --help' lists its options.\n",
    .is_python = true,
};

const Command report_command = {
    .name = "report",
    .operands = "FOLDER...",
    .summary = "Write one HTML page about a run or a sweep, or compare runs",
    .details = "It needs the Python package. 'nbsim report --help' lists its options.\n",
    .is_python = true,
};
