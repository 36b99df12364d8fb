/* Reading a text file, in whichever Unicode encoding it was saved. */
#pragma once

#include "base/error.h"

/* Gives UTF-8 without a byte order mark, which the caller frees. Other 8-bit text is passed on as it is. */
NbStatus nb_read_text_file(const char *path, size_t most_bytes, char **text, NbError *error);

/* Whether a file's first bytes are those of text in UTF-16 or UTF-32. */
bool nb_starts_wide_text(const void *start, size_t length);
