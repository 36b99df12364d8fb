/* Kernel sources and examples, which the build embeds in the library. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *name; /* relative to kernels/ or configs/ */
    const char *text;
} NbEmbeddedFile;

/* Each ends with {0}. */
extern const NbEmbeddedFile nb_kernel_files[];
extern const NbEmbeddedFile nb_example_files[];

/* Appends a kernel file, marked so that the compiler's messages name it. */
void nb_add_kernel_file(NbText *source, const char *name);
