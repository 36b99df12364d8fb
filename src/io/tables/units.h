/* Units as they stand in a table's header. */
#pragma once

#include <stdbool.h>

/* A unit discharge is that through each meter of width. */
typedef enum {
    NB_LENGTH,
    NB_TIME,
    NB_ANGLE,
    NB_SPEED,
    NB_ACCELERATION,
    NB_DISCHARGE,
    NB_UNIT_DISCHARGE
} NbQuantity;

/* A value in SI units, or in degrees, is value * times / over. Dividing by 1000 rounds better than
 * multiplying by 0.001. */
typedef struct {
    double times, over;
} NbUnit;

/* `name` is in lower case, without spaces. */
bool nb_find_unit(const char *name, NbQuantity quantity, NbUnit *unit);

/* That of a value which comes with none. */
const char *nb_usual_unit(NbQuantity quantity);

/* Some that are known, for a message. */
const char *nb_unit_examples(NbQuantity quantity);
