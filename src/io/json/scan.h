/* A first look at JSON as people write it, for what cJSON does not allow, notice or keep. */
#pragma once

#include "base/error.h"

/* Where a parsed value keeps its line, or 0 if it has none. Numbers are read from valuedouble alone. */
#define NB_JSON_LINE(json) ((json)->valueint)

/* The line of each value, in the order of the text. */
typedef struct {
    int *items;
    size_t count;
} NbValueLines;

/* Turns comments, trailing commas and odd spaces into plain spaces, and refuses text that is not UTF-8 or is
 * past a limit. Other faults of syntax are left to the parser. Free the lines whether or not this succeeds.
 */
NbStatus nb_json_scan(char *text, NbValueLines *lines, NbError *error);

/* Puts the line and the column of `at` before the problem. */
NbStatus nb_json_fail_at(const char *text, const char *at, const char *problem, NbError *error);
