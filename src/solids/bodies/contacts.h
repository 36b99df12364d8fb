/* Contacts of free solids with any others. They are found where the solids would be after the coming drift,
 * and met with impulses before it. Nothing is kept from one step to the next, so there is nothing to save. */
#pragma once

#include "solids/bodies/kinematics.h"

typedef struct {
    size_t solids[2];  /* the second is NB_NO_SOLID for a reflecting face of the domain */
    double arms[2][3]; /* from their centers, after the drift */
    double normal[3];  /* toward the first */
    double gap;

    /* The solver's own. */
    double carried[3]; /* the velocity of the second, if it is not free */
    double least_speed, friction, normal_mass, tangent_mass, normal_impulse, tangent_impulse[3];
} NbContact;

/* A solid as the solver sees it. One that is not free has all zero. */
typedef struct {
    double velocity[3], spin[3], inverse_mass[3];
    NbMatrix inverse_inertia;
} NbMover;

struct NbContacts {
    NbContact *items;
    size_t count, capacity;
    NbTransform *poses; /* of each solid, after the drift */
    NbMover *movers;
    size_t *nearby; /* room for every solid */
};

NbStatus nb_contacts_create(NbBodies *bodies, NbError *error);
void nb_contacts_destroy(NbContacts *contacts);

NbStatus nb_contacts_find(NbBodies *bodies, double dt, NbError *error);

/* In impulses.c. */
void nb_contacts_resolve(NbBodies *bodies, double dt);
