/* The impulses that keep solids apart, with Coulomb's friction and Newton's restitution. The contacts of each
 * island of touching solids are solved in turn, over and over, until the velocities settle. They start from
 * their impulses of the last step. The island's joints are solved between those rounds. */
#include "solids/bodies/contacts.h"

#include "base/reserve.h"
#include "solids/bodies/contact_rows.h"
#include "solids/joints/touching.h"

#include <string.h>

#define USUAL_FRICTION 0.5

/* In spacings: how far solids that overlap are parted in a step, at most; and a fall that is too short to
 * bounce from, so that bouncing ends. */
#define RECOVERY 1e-3
#define SHORTEST_BOUNCE 0.01

/* The velocities have settled once a round changes them by this share of what the largest impulse does. The
 * next step goes on from there. */
#define SETTLED 1e-3
enum { MOST_ROUNDS = 200 };

/* If only one of the two solids has a value, that counts. */
static double blend(double a, double b, double usual) {
    return isnan(a) && isnan(b) ? usual : isnan(a) ? b : isnan(b) ? a : sqrt(a * b);
}

NbMover nb_contacts_mover(const NbBodies *bodies, size_t solid) {
    NbMover mover = {.is_loose = nb_bodies_is_loose(bodies, solid), .island = solid};
    if (!mover.is_loose) return mover;
    const NbRigid *rigid = &bodies->scene->solids[solid].rigid;
    mover.inverse_inertia = nb_bodies_inverse_inertia(bodies, solid);
    nb_matrix_times(&mover.inverse_inertia, bodies->states[solid].momentum, mover.spin);
    memcpy(mover.velocity, bodies->states[solid].velocity, sizeof mover.velocity);
    for (int axis = 0; axis < 3; axis++)
        mover.inverse_mass[axis] = rigid->fixed_along >> axis & 1 ? 0 : 1 / rigid->mass;
    return mover;
}

/* ---- One contact ---- */

/* A solid that is not free carries its surface along. */
static void want_carried(const NbBodies *bodies, NbContact *contact, double dt) {
    size_t other = contact->solids[1];
    double carried[3] = {0}, point[3];
    if (other != NB_NO_SOLID && bodies->scene->solids[other].keys->motion.values) {
        nb_add_scaled(bodies->contacts->poses[other].to, 1, contact->arms[1], point);
        nb_bodies_point_velocity(bodies, other, point, dt, carried);
    }
    for (int k = 0; k < 3; k++) contact->rows[k].wanted = nb_dot(carried, contact->rows[k].direction);
}

static void prepare(const NbBodies *bodies, NbContact *contact) {
    size_t other = contact->solids[1];
    NbContactRow *rows = contact->rows;
    contact->movers[0] = &bodies->contacts->movers[contact->solids[0]];
    contact->movers[1] = nb_bodies_is_loose(bodies, other) ? &bodies->contacts->movers[other] : NULL;
    memcpy(rows[0].direction, contact->normal, sizeof contact->normal);
    nb_find_across(contact->normal, rows[1].direction, rows[2].direction);
    double along = nb_contact_prepare_row(contact, &rows[0]),
           across = nb_contact_prepare_row(contact, &rows[1]) + nb_contact_prepare_row(contact, &rows[2]);
    /* Locks may leave no way to give. */
    contact->normal_mass = along > 1e-9 * across ? 1 / along : 0;
    contact->tangent_mass = across > 1e-9 * along ? 1 / across : 0;
    want_carried(bodies, contact, bodies->contacts->drift);
    contact->gap -= (nb_contact_speed(contact, rows) - rows->wanted) * bodies->contacts->drift;
}

static void aim(const NbBodies *bodies, NbContact *contact, double dt) {
    static const NbSolidKeys face = {.friction = NAN, .restitution = NAN};
    const NbScene *scene = bodies->scene;
    size_t other = contact->solids[1];
    const NbSolidKeys *a = scene->solids[contact->solids[0]].keys,
                      *b = other == NB_NO_SOLID ? &face : scene->solids[other].keys;
    want_carried(bodies, contact, dt);
    contact->friction = blend(a->friction, b->friction, USUAL_FRICTION);

    double speed = nb_contact_speed(contact, contact->rows) - contact->rows->wanted,
           spacing = scene->scale.spacing, g = nb_length(scene->scale.gravity),
           least = fmin(-contact->gap / dt, RECOVERY * spacing / dt);
    /* This step's kick is taken back, or else every bounce would gain by it. */
    double approach = -speed + fmin(nb_dot(scene->scale.gravity, contact->normal), 0) * dt;
    double restitution = blend(a->restitution, b->restitution, 0);
    contact->is_lasting = approach <= sqrt(2 * g * SHORTEST_BOUNCE * spacing);
    if (contact->gap + speed * dt < 0 && restitution > 0 && !contact->is_lasting)
        least = fmax(least, restitution * approach);
    contact->rows->wanted += least;
    if (least > 0 && contact->is_joined) nb_touching_part(contact, least);
}

/* Gives by how much the velocity changed. */
static double solve(NbContact *contact) {
    NbContactRow *rows = contact->rows;
    double normal = rows->impulse + contact->normal_mass * (rows->wanted - nb_contact_speed(contact, rows)),
           tangent[2];
    if (normal <= 0) normal = 0;
    if (normal == 0 && rows->impulse == 0) return 0;
    double change = nb_contact_set_impulse(contact, rows, normal), most = contact->friction * normal;
    for (int k = 1; k <= 2; k++)
        tangent[k - 1] =
            rows[k].impulse + contact->tangent_mass * (rows[k].wanted - nb_contact_speed(contact, &rows[k]));
    double squared = tangent[0] * tangent[0] + tangent[1] * tangent[1],
           share = squared > most * most ? most / sqrt(squared) : 1;
    for (int k = 1; k <= 2; k++) change += nb_contact_set_impulse(contact, &rows[k], share * tangent[k - 1]);
    return change / contact->normal_mass;
}

/* ---- All of them ---- */

static void start_from_last_step(NbContacts *contacts, double dt) {
    const NbLasting *first = contacts->lasting;
    size_t next = 0;
    for (NbContact *contact = contacts->items; contact < contacts->items + contacts->count; contact++) {
        double solid = (double)contact->solids[0];
        while (next < contacts->lasting_count && first[next].solid < solid) next++;
        for (size_t k = next; k < contacts->lasting_count && first[k].solid == solid; k++) {
            double along = nb_dot(first[k].force, contact->normal);
            if (first[k].target != (double)contact->target || first[k].ball != (double)contact->ball ||
                along <= 0 || contact->normal_mass == 0)
                continue;
            double impulses[3];
            for (int n = 0; n < 3; n++) impulses[n] = dt * nb_dot(first[k].force, contact->rows[n].direction);
            if (contact->is_joined) nb_touching_start(contact, impulses);
            for (int n = 0; n < 3 && !contact->is_joined; n++)
                nb_contact_set_impulse(contact, &contact->rows[n], impulses[n]);
        }
    }
}

static size_t island_of(NbMover *movers, size_t solid) {
    while (movers[solid].island != solid) solid = movers[solid].island = movers[movers[solid].island].island;
    return solid;
}

static void find_islands(NbContacts *contacts, const NbJoints *joints) {
    NbMover *movers = contacts->movers;
    NbContact *end = contacts->items + contacts->count;
    for (size_t k = 0; joints && k < joints->count; k++) {
        const NbJoinedSolid *members = joints->mechanisms[k].members;
        for (size_t n = 0; n < joints->mechanisms[k].member_count; n++)
            members[n].mover->island = members->solid;
    }
    for (const NbContact *contact = contacts->items; contact < end; contact++) {
        if (!contact->movers[1]) continue;
        size_t own = island_of(movers, contact->solids[0]);
        movers[island_of(movers, contact->solids[1])].island = own;
    }
    for (NbContact *contact = contacts->items; contact < end; contact++) {
        NbMover *island = &movers[island_of(movers, contact->solids[0])];
        *(island->last ? &island->last->next : &island->first) = contact;
        island->last = contact;
    }
    for (size_t k = 0; joints && k < joints->count; k++) {
        NbMechanism *mechanism = &joints->mechanisms[k];
        NbMover *island = &movers[island_of(movers, mechanism->members->solid)];
        mechanism->next = island->mechanisms;
        if (mechanism->members->mover->is_loose) island->mechanisms = mechanism;
    }
}

/* The joints have the last word. */
static void solve_island(const NbMover *island) {
    NbContact *first = island->first;
    if (!first) return;
    double largest = 0, change = 1;
    for (int round = 0; round < MOST_ROUNDS && change > SETTLED * largest; round++) {
        if (island->mechanisms) nb_touching_follow(island, false);
        change = 0;
        for (NbContact *contact = first; contact; contact = contact->next) {
            double own = contact->is_joined ? nb_touching_solve(contact) : solve(contact);
            if (own > change) change = own;
            if (contact->rows->impulse > largest * contact->normal_mass)
                largest = contact->rows->impulse / contact->normal_mass;
        }
    }
    nb_touching_follow(island, true);
}

/* An impact says nothing of the next step. */
static void hand_over(NbBodies *bodies, const NbContact *contact, double dt) {
    NbContacts *contacts = bodies->contacts;
    double impulse[3] = {0}, angular[3];
    for (int k = 0; k < 3; k++)
        nb_add_scaled(impulse, contact->rows[k].impulse, contact->rows[k].direction, impulse);
    if (contact->is_lasting)
        contacts->lasting[contacts->lasting_count++] =
            (NbLasting){(double)contact->solids[0],
                        (double)contact->target,
                        (double)contact->ball,
                        {impulse[0] / dt, impulse[1] / dt, impulse[2] / dt}};
    for (int side = 0; side < 2; side++) {
        nb_cross(contact->arms[side], impulse, angular);
        nb_bodies_push(bodies, contact->solids[side], impulse, angular);
        nb_subtract((double[3]){0}, impulse, impulse);
    }
}

void nb_contacts_prepare(const NbBodies *bodies) {
    NbContacts *contacts = bodies->contacts;
    for (size_t k = 0; k < bodies->scene->solid_count; k++)
        contacts->movers[k] = nb_contacts_mover(bodies, k);
    for (size_t k = 0; k < contacts->count; k++) prepare(bodies, &contacts->items[k]);
    if (contacts->count > 0) find_islands(contacts, bodies->joints);
}

/* Gives how much farther some point of a loose solid then goes. */
static double follow_kick(const NbBodies *bodies, size_t solid, double dt) {
    NbMover *mover = &bodies->contacts->movers[solid];
    double shift[3] = {0}, turn[3] = {0};
    nb_add_scaled(shift, -bodies->contacts->drift, mover->velocity, shift);
    nb_add_scaled(turn, -bodies->contacts->drift, mover->spin, turn);
    nb_matrix_times(&mover->inverse_inertia, bodies->states[solid].momentum, mover->spin);
    memcpy(mover->velocity, bodies->states[solid].velocity, sizeof mover->velocity);
    nb_add_scaled(shift, dt, mover->velocity, shift);
    nb_add_scaled(turn, dt, mover->spin, turn);
    return nb_length(shift) + nb_length(turn) * bodies->scene->solids[solid].motion.reach;
}

bool nb_contacts_follow_kick(const NbBodies *bodies, double dt) {
    const NbScene *scene = bodies->scene;
    double most = scene->driven_speed * fabs(dt - bodies->contacts->drift);
    for (size_t k = 0; k < scene->solid_count; k++) {
        if (nb_bodies_is_loose(bodies, k)) most = fmax(most, follow_kick(bodies, k, dt));
    }
    /* Two solids may stray toward each other. */
    return most <= NB_CONTACT_MARGIN / 2 * scene->scale.spacing;
}

NbStatus nb_contacts_resolve(NbBodies *bodies, double dt, NbError *error) {
    NbContacts *contacts = bodies->contacts;
    if (contacts->count == 0) {
        contacts->lasting_count = 0;
        return NB_OK;
    }
    if (!NB_RESERVE(contacts->lasting, contacts->lasting_capacity, contacts->count))
        return nb_fail_memory(error);
    size_t solids = bodies->scene->solid_count;
    if (bodies->joints) NB_TRY(nb_touching_prepare(bodies, error));
    for (size_t k = 0; k < contacts->count; k++) aim(bodies, &contacts->items[k], dt);
    start_from_last_step(contacts, dt);
    for (size_t k = 0; k < solids; k++) solve_island(&contacts->movers[k]);
    contacts->lasting_count = 0;
    for (size_t k = 0; k < contacts->count; k++) {
        if (contacts->items[k].rows->impulse > 0) hand_over(bodies, &contacts->items[k], dt);
    }
    return NB_OK;
}

void nb_contacts_state(NbContacts *contacts, NbState *state) {
    NbArray shape = {"contacts", NB_F64, contacts->lasting_count, sizeof(NbLasting) / sizeof(double)};
    if (state->restoring ? !nb_state_holds(state, "bodies", shape.name) : shape.rows == 0) return;
    NbLasting *saved = nb_state_array(state, "bodies", &shape);
    if (!saved || shape.rows == 0) return;
    if (!NB_RESERVE(contacts->lasting, contacts->lasting_capacity, shape.rows)) {
        NbError error;
        nb_state_note(state, nb_fail_memory(&error), &error);
        return;
    }
    contacts->lasting_count = shape.rows;
    memcpy(state->restoring ? contacts->lasting : saved, state->restoring ? saved : contacts->lasting,
           shape.rows * sizeof *saved);
}
