/* The scenario's "neighbors" object. */
#pragma once

#include "base/keys.h"

typedef enum { NB_UPDATE_AUTO, NB_UPDATE_FULL, NB_UPDATE_INCREMENTAL } NbUpdateMethod;

typedef struct {
    double skin; /* in radii; NaN to choose it as the run goes */
    int search;  /* an NbSearchMethod */
    int update;  /* an NbUpdateMethod */
} NbSearchOptions;

extern const NbTable nb_search_table;
