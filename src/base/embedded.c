#include "base/embedded.h"

#include <string.h>

void nb_add_kernel_file(NbText *source, const char *name) {
    for (const NbEmbeddedFile *file = nb_kernel_files; file->name; file++) {
        if (strcmp(file->name, name) != 0) continue;
        nb_text_add(source, "#line 1 \"%s\"\n%s\n", name, file->text);
        return;
    }
    nb_text_add(source, "#error \"%s is not listed in kernels/meson.build\"\n", name);
}
