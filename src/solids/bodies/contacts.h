/* Contacts of free solids with any others. They are found where the solids would be after the coming drift,
 * and met with impulses before it. Unless the kick changes that drift much, they can be found before it. */
#pragma once

#include "base/state.h"
#include "solids/bodies/kinematics.h"
#include "solids/slabs.h"

/* In spacings: what is this near counts, since an impulse elsewhere may close the gap. */
#define NB_CONTACT_MARGIN 0.05

/* What a free solid may touch: a piece of another, the whole of one that has none, or a reflecting face of
 * the domain. */
typedef struct {
    size_t solid; /* or NB_NO_SOLID */
    const NbPiece *piece;
    int face;

    /* For the free solid in hand, if this is a box that it sees only one image of: from that solid as it was
     * drawn to the box's center and axes. */
    bool is_plain_box;
    double rotation[3][3], shift[3], half[3];
} NbTarget;

/* One direction of a contact. For each side: the moment of a unit impulse, and the spin that it gives. */
typedef struct {
    double direction[3], moments[2][3], spins[2][3];
    double wanted, impulse; /* the first is a speed: the least along the normal */
} NbContactRow;

/* A solid as the solver sees it. One that is not loose has all zero. */
typedef struct {
    double velocity[3], spin[3], inverse_mass[3];
    NbMatrix inverse_inertia;
    bool is_loose;
    size_t island;                  /* a solid that it touches, or its own index if it stands for them all */
    struct NbContact *first, *last; /* of that island */
    struct NbMechanism *mechanisms; /* and its first */
} NbMover;

typedef struct NbContact {
    size_t solids[2]; /* the second is NB_NO_SOLID for a reflecting face of the domain */
    size_t target, ball;
    double arms[2][3]; /* from their centers, after the drift */
    double normal[3];  /* toward the first */
    double gap;        /* after the drift; the solver takes it back to before */

    /* The solver's own. */
    NbContactRow rows[3]; /* the normal, and two across it */
    NbMover *movers[2];   /* the second is NULL unless it is loose */
    double friction, normal_mass, tangent_mass;
    bool is_lasting;
    struct NbContact *next; /* in its island */

    /* If either solid has joints. */
    bool is_joined;
    bool is_guided;                    /* they leave it only one path */
    double slant[2];                   /* its speed across, for a unit of speed that a normal impulse gives */
    struct NbMechanism *mechanisms[2]; /* of each side, if its joints react to each impulse */
    double *reactions[2];              /* theirs to a unit impulse along each row in turn */
} NbContact;

/* A contact of the last step, with the force to start from. All doubles, so that it is saved as a row. */
typedef struct {
    double solid, target, ball, force[3];
} NbLasting;

struct NbContacts {
    NbContact *items; /* in the order of their first solids */
    size_t count, capacity;
    NbLasting *lasting; /* and so are these */
    size_t lasting_count, lasting_capacity;
    NbTransform *poses; /* of each solid, after the drift */
    NbMover *movers;
    double drift; /* the time that they were found for */

    NbTarget *targets;
    NbBox *boxes; /* round each */
    NbSlabs slabs;
    size_t *nearby; /* room for every target */
};

NbStatus nb_contacts_create(NbBodies *bodies, NbError *error);
void nb_contacts_destroy(NbContacts *contacts);

NbStatus nb_contacts_find(NbBodies *bodies, double dt, NbError *error);

/* In impulses.c. Finding ends with the first. */
void nb_contacts_prepare(const NbBodies *bodies);
NbMover nb_contacts_mover(const NbBodies *bodies, size_t solid);

/* Takes the solids' present velocities. Returns false if they lead too far from where the contacts were
 * found. */
bool nb_contacts_follow_kick(const NbBodies *bodies, double dt);
NbStatus nb_contacts_resolve(NbBodies *bodies, double dt, NbError *error);
void nb_contacts_state(NbContacts *contacts, NbState *state);
