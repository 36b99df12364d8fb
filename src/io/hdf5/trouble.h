/* Why HDF5 could not read a file that may well be sound. */
#pragma once

#include "base/error.h"

#include <hdf5.h>

typedef struct {
    const char *cause; /* with its fix; NULL if nothing but damage explains the failure */
    bool is_lock;
} NbH5Trouble;

/* Of the last call, which must have failed. */
NbH5Trouble nb_h5_trouble(void);

/* If the array needs a filter that this HDF5 lacks, adds that to the message and returns true. */
bool nb_h5_explain_filters(hid_t set, NbError *error);
