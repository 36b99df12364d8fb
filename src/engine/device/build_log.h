/* A compiler's messages, with their positions in the files that the source was made from. */
#pragma once

#include "base/text.h"

/* NVIDIA's compiler ignores #line, and counts the lines of the whole source. This adds `log` to `located`,
 * with each "<kernel>:N:" turned into "file:line:" as the source's directives have it. */
void nb_build_log_locate(NbText *located, const char *log, const char *source);

/* Adds the warnings of a located log, a line each, as "file:line: text". A user's files are named without a
 * folder, and any others are left out. */
void nb_build_log_warnings(NbText *warnings, const char *log);
