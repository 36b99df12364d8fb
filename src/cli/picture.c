/* The picture of nbsim check: nbsim plot draws it from the first state. */
#include "cli/cli.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int check_picture_option(const Arguments *arguments) {
    static const char *const endings[] = {".png", ".jpg", ".pdf", ".svg"};
    const char *file = arguments->value[OPTION_PICTURE], *ending = file ? strrchr(file, '.') : NULL;
    if (!file) return 0;
    if (nbsim_ranks_info(arguments->ranks).count > 1)
        return report_error(NB_BAD_INPUT, "--picture is for one process; give this command without mpirun");
    for (size_t k = 0; ending && k < COUNT(endings); k++) {
        if (strcasecmp(ending, endings[k]) == 0) return 0;
    }
    return report_error(NB_BAD_INPUT, "--picture is '%s'; its name must end in .png, .jpg, .pdf or .svg",
                        file);
}

int draw_first_state(const char *folder, const char *file) {
    /* In this form, a name that starts with a dash is not taken for an option. */
    char output[PATH_MAX + sizeof "--output="], source[PATH_MAX];
    if (snprintf(output, sizeof output, "--output=%s", file) >= (int)sizeof output)
        return report_error(NB_BAD_INPUT, "the name after --picture is too long");
    if (!realpath(folder, source))
        return report_error(NB_WRITE_FAILED, "cannot find '%s': %s", folder, strerror(errno));
    return call_python_command("plot", (char *[]){NULL, source, "--labels", output, NULL});
}

int make_scratch_folder(char *path, size_t size) {
    const char *parent = getenv("TMPDIR");
    if (!parent || !*parent) parent = "/tmp";
    snprintf(path, size, "%s/nbsim-XXXXXX", parent);
    if (mkdtemp(path)) return 0;
    return report_error(NB_WRITE_FAILED, "cannot make a folder in '%s': %s; name another with --output",
                        parent, strerror(errno));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void remove_scratch_folder(const char *path) {
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
