/* A user's rule as one text. A device's compiler has no files, and a resumed run must know all that it read.
 */
#pragma once

#include "base/arena.h"
#include "base/keys.h"

/* Adds the rule with each #include replaced by its file, and gives those files' paths, each once. The
 * compiler's messages name the user's own files and lines. */
NbStatus nb_rule_read(const char *path, NbText *text, NbArena *arena, NbList *included, NbError *error);
