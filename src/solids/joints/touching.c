#include "solids/joints/touching.h"

#include "base/reserve.h"
#include "solids/bodies/contact_rows.h"

/* Up to this many joints answer each impulse at once, so that a contact feels the whole mechanism's inertia.
 * That costs their number for each contact, so a longer chain answers only between rounds. */
enum { MOST_REACTING = 64 };

/* Joints leave a contact no way to give, if it keeps less than these shares of its own mobility, and of that
 * across it. */
#define HELD 1e-10
#define GRAZING 1e-5

/* ---- Preparing ---- */

static double *reactions_to(const NbContact *contact, const NbContactRow *row, int side) {
    return contact->reactions[side] +
           (size_t)(row - contact->rows) * contact->mechanisms[side]->joint_count * NB_BLOCK;
}

static void find_gain(const NbContact *contact, const NbContactRow *row, int side, double gain[NB_WAYS]) {
    for (int axis = 0; axis < 3; axis++) {
        gain[axis] = contact->movers[side]->inverse_mass[axis] * row->direction[axis];
        gain[3 + axis] = row->spins[side][axis];
    }
}

/* The speed along the first row that a unit impulse along the second gives. */
static double joined_mobility(const NbContact *contact, const NbContactRow *along,
                              const NbContactRow *pushed) {
    double speed = 0;
    for (int side = 0; side < 2 && contact->movers[side]; side++) {
        double own[NB_WAYS], theirs[NB_WAYS] = {0};
        find_gain(contact, pushed, side, own);
        for (int k = 0; k < 2; k++) {
            if (contact->mechanisms[k])
                nb_mechanism_add_effect(contact->mechanisms[k], reactions_to(contact, pushed, k),
                                        contact->movers[side], k == side ? own : theirs);
        }
        for (int way = 0; way < NB_WAYS; way++) own[way] -= theirs[way];
        speed += nb_dot(own, along->direction) + nb_dot(own + 3, along->moments[side]);
    }
    return speed;
}

/* Gives the number of reactions that it needs. */
static size_t find_mechanisms(const NbBodies *bodies, NbContact *contact) {
    size_t count = 0;
    for (int side = 0; side < 2; side++) {
        NbMechanism *mechanism = nb_mechanism_of(bodies, contact->solids[side]);
        if (!mechanism || mechanism->joint_count > MOST_REACTING) continue;
        contact->mechanisms[side] = mechanism;
        count += NB_COUNT(contact->rows) * mechanism->joint_count * NB_BLOCK;
    }
    return count;
}

/* The joints may have changed the solids' inertias for this step. Gives the end of the room that it took. */
static double *join_contact(NbContact *contact, double *room) {
    NbContactRow *rows = contact->rows;
    double unjoined = 0;
    for (int side = 0; side < 2; side++) {
        contact->reactions[side] = room;
        if (contact->mechanisms[side]) room = reactions_to(contact, rows + 3, side);
    }
    for (NbContactRow *row = rows; row < rows + 3; row++) {
        unjoined += nb_contact_prepare_row(contact, row);
        for (int side = 0; side < 2; side++) {
            if (!contact->mechanisms[side]) continue;
            double gain[NB_WAYS];
            find_gain(contact, row, side, gain);
            nb_mechanism_react(contact->mechanisms[side], contact->movers[side], gain,
                               reactions_to(contact, row, side));
        }
    }
    double along = joined_mobility(contact, rows, rows),
           across =
               joined_mobility(contact, rows + 1, rows + 1) + joined_mobility(contact, rows + 2, rows + 2);
    contact->normal_mass = along > fmax(HELD * unjoined, GRAZING * across) ? 1 / along : 0;
    double sliding = across;
    for (int k = 0; k < 2; k++) {
        double coupled = joined_mobility(contact, rows + 1 + k, rows);
        contact->slant[k] = coupled * contact->normal_mass;
        sliding -= coupled * contact->slant[k];
    }
    contact->is_guided = sliding <= GRAZING * across;
    contact->tangent_mass =
        across > fmax(HELD * unjoined, GRAZING * along) ? 1 / (contact->is_guided ? across : sliding) : 0;
    contact->is_joined = true;
    return room;
}

NbStatus nb_touching_prepare(const NbBodies *bodies, NbError *error) {
    NbContact *first = bodies->contacts->items, *end = first + bodies->contacts->count;
    NbJoints *joints = bodies->joints;
    size_t count = 1;
    for (NbContact *contact = first; contact < end; contact++) count += find_mechanisms(bodies, contact);
    if (!NB_RESERVE(joints->reactions, joints->reaction_capacity, count)) return nb_fail_memory(error);
    double *room = joints->reactions;
    for (NbContact *contact = first; contact < end; contact++) {
        if (nb_mechanism_of(bodies, contact->solids[0]) || nb_mechanism_of(bodies, contact->solids[1]))
            room = join_contact(contact, room);
    }
    return NB_OK;
}

/* A hinged solid can only part from a wall at a slant, and friction must not fight that. */
void nb_touching_part(NbContact *contact, double speed) {
    for (int k = 0; k < 2; k++) contact->rows[1 + k].wanted += speed * contact->slant[k];
}

/* ---- Solving ---- */

/* Gives the size of the change. */
static double set_impulses(NbContact *contact, const double impulses[3]) {
    double size = 0;
    for (int k = 0; k < 3; k++) {
        NbContactRow *row = &contact->rows[k];
        double change = impulses[k] - row->impulse;
        size += nb_contact_set_impulse(contact, row, impulses[k]);
        for (int side = 0; side < 2 && change != 0; side++, change = -change) {
            if (contact->mechanisms[side])
                nb_mechanism_push(contact->mechanisms[side], change, reactions_to(contact, row, side));
        }
    }
    return size;
}

/* Along a single path, friction and the normal can hold each other up, and would gather rounding for ever. */
void nb_touching_start(NbContact *contact, const double impulses[3]) {
    set_impulses(contact, contact->is_guided ? (double[3]){impulses[0]} : impulses);
}

/* Through a lever, friction may press a contact in harder than its normal impulse parts it (Painleve's
 * paradox), and the two would chase each other without end. So the normal is solved along with each change of
 * friction. */
double nb_touching_solve(NbContact *contact) {
    const NbContactRow *rows = contact->rows;
    if (contact->normal_mass == 0) return 0;
    double lack = rows->wanted - nb_contact_speed(contact, rows), impulses[3] = {0}, lifted = 0;
    double frictionless = rows->impulse + contact->normal_mass * lack;
    for (int k = 1; k <= 2; k++) frictionless += contact->slant[k - 1] * rows[k].impulse;
    for (int k = 1; k <= 2 && frictionless > 0; k++) {
        double slip = nb_contact_speed(contact, &rows[k]) + contact->slant[k - 1] * lack - rows[k].wanted;
        impulses[k] = rows[k].impulse - contact->tangent_mass * slip;
        lifted += contact->slant[k - 1] * impulses[k];
    }
    double most = contact->friction * fmax(frictionless, 0),
           asked = nb_length(impulses) + contact->friction * lifted;
    double share = asked > most ? most / asked : 1;
    for (int k = 1; k <= 2; k++) impulses[k] *= share;
    impulses[0] = fmax(frictionless - share * lifted, 0);
    return set_impulses(contact, impulses) / contact->normal_mass;
}

/* Between rounds it is enough that they hold to first order, unless they may have met a limit. */
void nb_touching_follow(const NbMover *island, bool is_last) {
    for (NbMechanism *mechanism = island->mechanisms; mechanism; mechanism = mechanism->next) {
        if (mechanism->stops > 0 || mechanism->joint_count > MOST_REACTING) nb_mechanism_answer(mechanism);
        if (is_last || mechanism->has_limits) nb_mechanism_solve(mechanism);
    }
}
