/* A copy on the host of what snapshots show of one set. It is read again and again, into pinned memory where
 * that is to be had. */
#pragma once

#include "engine/fields/store.h"

/* Starts as {0}. Free it before its device closes. */
typedef struct {
    NbFrame frame;
    NbPinned *pinned; /* holds the frame's fields, unless it is NULL */
} NbMirror;

NbStatus nb_mirror_read(NbMirror *mirror, NbGpu *gpu, const NbStore *store, int set, NbError *error);
void nb_mirror_free(NbMirror *mirror);
