/* Finding the item of a list that a key names. */
#pragma once

#include "base/keys.h"

/* Each item starts with its name, which may be NULL. `key` and `noun` are for the message. */
NbStatus nb_find_named(NbList list, size_t item_size, const char *noun, const char *key, const char *name,
                       size_t *index, NbError *error);
