#include "base/embedded.h"

#include <stdio.h>
#include <string.h>

#define INCLUDE "\n#include \""

/* A device's compiler has no files, so the includes are done here. */
static void add_text(NbText *source, const char *name, const char *text) { // NOLINT(misc-no-recursion)
    size_t line = 1;
    for (const char *include = NULL; (include = strstr(text, INCLUDE)); text = strchr(include + 1, '\n')) {
        nb_text_add(source, "#line %zu \"%s\"\n%.*s\n", line, name, (int)(include - text), text);
        for (; text <= include; text++) line += *text == '\n';
        const char *start = include + strlen(INCLUDE);
        NbShortText included;
        snprintf(included.text, sizeof included.text, "%.*s", (int)strcspn(start, "\""), start);
        nb_add_kernel_file(source, included.text);
    }
    nb_text_add(source, "#line %zu \"%s\"\n%s\n", line, name, text);
}

void nb_add_kernel_file(NbText *source, const char *name) { // NOLINT(misc-no-recursion)
    const NbEmbeddedFile *file = nb_kernel_files;
    while (file->name && strcmp(file->name, name) != 0) file++;
    if (file->name) add_text(source, name, file->text);
    if (!file->name) nb_text_add(source, "#error \"%s is not listed in kernels/meson.build\"\n", name);
}
