/* Where joined solids pass through each other. Real joints have forks, knuckles and recesses that nobody
 * draws. */
#pragma once

#include "solids/joints/joint.h"

/* After the joints are placed. */
NbStatus nb_clearances_create(NbScene *scene, NbError *error);

/* Whether a free solid never touches another. The second is NB_NO_SOLID for the domain's faces. */
bool nb_clearances_part(const NbScene *scene, size_t solid, size_t other);

/* Whether it does not at this point, which is given on the first solid as that is drawn. */
bool nb_clearances_hold(const NbScene *scene, size_t solid, size_t other, const double point[3]);

/* The surface of a solid that is not free, which a hinged one dips into as it turns. */
typedef struct {
    size_t base;
    double hinge[3];  /* from the hinged solid's center, as that is drawn */
    double normal[3]; /* as the base is drawn */
    double height;    /* of the hinge over the surface */
} NbRecess;

/* The nearest to any of a solid's hinges; all zero if there is none. */
NbRecess nb_clearances_recess(const NbScene *scene, size_t solid);
