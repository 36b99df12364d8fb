/* Finding the group of particles that a key names. */
#pragma once

#include "scene/scene.h"

/* Readies the scene for nb_find_group. */
NbStatus nb_sort_groups(NbScene *scene, NbError *error);

/* By name, or else by index. `key` is for the message, and for a warning if the group is empty. `warnings`
 * may be NULL. */
NbStatus nb_find_group(const NbScene *scene, const char *key, const char *name, NbText *warnings,
                       size_t *index, NbError *error);
