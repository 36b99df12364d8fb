/* The impulses that keep solids apart, with Coulomb's friction and Newton's restitution. Each contact is
 * solved in turn, over and over, until the velocities settle. */
#include "solids/bodies/contacts.h"

#include <string.h>

#define USUAL_FRICTION 0.5

/* In spacings: how far solids that overlap are parted in a step, at most; and a fall that is too short to
 * bounce from, so that bouncing ends. */
#define RECOVERY 1e-3
#define SHORTEST_BOUNCE 0.01

/* The velocities have settled once a round changes them by this share of what the first did. */
#define SETTLED 1e-7
enum { MOST_ROUNDS = 200 };

/* If only one of the two solids has a value, that counts. */
static double blend(double a, double b, double usual) {
    return isnan(a) && isnan(b) ? usual : isnan(a) ? b : isnan(b) ? a : sqrt(a * b);
}

static NbMover mover_of(const NbBodies *bodies, size_t solid) {
    NbMover mover = {0};
    if (!nb_bodies_is_loose(bodies, solid)) return mover;
    const NbRigid *rigid = &bodies->scene->solids[solid].rigid;
    mover.inverse_inertia = nb_bodies_inverse_inertia(bodies, solid);
    nb_matrix_times(&mover.inverse_inertia, bodies->states[solid].momentum, mover.spin);
    memcpy(mover.velocity, bodies->states[solid].velocity, sizeof mover.velocity);
    for (int axis = 0; axis < 3; axis++)
        mover.inverse_mass[axis] = rigid->fixed_along >> axis & 1 ? 0 : 1 / rigid->mass;
    return mover;
}

static int sides_of(const NbContact *contact) {
    return contact->solids[1] == NB_NO_SOLID ? 1 : 2;
}

/* Of the first solid's point, from the second's. */
static void relative_velocity(const NbMover *movers, const NbContact *contact, double velocity[3]) {
    nb_subtract((double[3]){0}, contact->carried, velocity);
    for (int side = 0; side < sides_of(contact); side++) {
        const NbMover *mover = &movers[contact->solids[side]];
        double swing[3];
        nb_cross(mover->spin, contact->arms[side], swing);
        for (int axis = 0; axis < 3; axis++)
            velocity[axis] += (side ? -1 : 1) * (mover->velocity[axis] + swing[axis]);
    }
}

static void apply(NbMover *movers, const NbContact *contact, const double impulse[3]) {
    for (int side = 0; side < sides_of(contact); side++) {
        NbMover *mover = &movers[contact->solids[side]];
        double angular[3], spin[3], sign = side ? -1 : 1;
        nb_cross(contact->arms[side], impulse, angular);
        nb_matrix_times(&mover->inverse_inertia, angular, spin);
        nb_add_scaled(mover->spin, sign, spin, mover->spin);
        for (int axis = 0; axis < 3; axis++)
            mover->velocity[axis] += sign * mover->inverse_mass[axis] * impulse[axis];
    }
}

/* The speed that a unit of impulse gives the contact, along the same direction. */
static double mobility(const NbMover *movers, const NbContact *contact, const double direction[3]) {
    double total = 0;
    for (int side = 0; side < sides_of(contact); side++) {
        const NbMover *mover = &movers[contact->solids[side]];
        double angular[3], spin[3];
        nb_cross(contact->arms[side], direction, angular);
        nb_matrix_times(&mover->inverse_inertia, angular, spin);
        total += nb_dot(angular, spin);
        for (int axis = 0; axis < 3; axis++)
            total += mover->inverse_mass[axis] * direction[axis] * direction[axis];
    }
    return total;
}

static void prepare(const NbBodies *bodies, NbContact *contact, double dt) {
    static const NbSolidKeys face = {.friction = NAN, .restitution = NAN};
    const NbScene *scene = bodies->scene;
    const NbMover *movers = bodies->contacts->movers;
    size_t other = contact->solids[1];
    const NbSolidKeys *a = scene->solids[contact->solids[0]].keys,
                      *b = other == NB_NO_SOLID ? &face : scene->solids[other].keys;
    if (other != NB_NO_SOLID && b->motion.values) {
        double point[3];
        nb_add_scaled(bodies->contacts->poses[other].to, 1, contact->arms[1], point);
        nb_bodies_point_velocity(bodies, other, point, dt, contact->carried);
    }
    double along = mobility(movers, contact, contact->normal), all = 0, velocity[3];
    for (int axis = 0; axis < 3; axis++)
        all += mobility(movers, contact, (double[]){axis == 0, axis == 1, axis == 2});
    /* Locks may leave no way to give. */
    contact->normal_mass = along > 1e-9 * all ? 1 / along : 0;
    contact->tangent_mass = all - along > 1e-9 * all ? 1 / (all - along) : 0;
    contact->friction = blend(a->friction, b->friction, USUAL_FRICTION);

    relative_velocity(movers, contact, velocity);
    double speed = nb_dot(velocity, contact->normal), spacing = scene->scale.spacing,
           g = nb_length(scene->scale.gravity);
    contact->least_speed = fmin(speed - contact->gap / dt, RECOVERY * spacing / dt);
    /* This step's kick is taken back, or else every bounce would gain by it. */
    double approach = -speed + fmin(nb_dot(scene->scale.gravity, contact->normal), 0) * dt;
    double restitution = blend(a->restitution, b->restitution, 0);
    if (contact->gap < 0 && restitution > 0 && approach > sqrt(2 * g * SHORTEST_BOUNCE * spacing))
        contact->least_speed = fmax(contact->least_speed, restitution * approach);
}

/* Gives by how much the velocity changed. */
static double solve(NbMover *movers, NbContact *contact) {
    double velocity[3], normal_change[3] = {0}, tangent[3], tangent_change[3];
    relative_velocity(movers, contact, velocity);
    double normal = fmax(contact->normal_impulse + contact->normal_mass * (contact->least_speed -
                                                                           nb_dot(velocity, contact->normal)),
                         0);
    if (normal == 0 && contact->normal_impulse == 0) return 0;
    nb_add_scaled(normal_change, normal - contact->normal_impulse, contact->normal, normal_change);
    apply(movers, contact, normal_change);
    contact->normal_impulse = normal;

    relative_velocity(movers, contact, velocity);
    nb_add_scaled(velocity, -nb_dot(velocity, contact->normal), contact->normal, velocity);
    nb_add_scaled(contact->tangent_impulse, -contact->tangent_mass, velocity, tangent);
    double size = nb_length(tangent), most = contact->friction * normal;
    for (int axis = 0; axis < 3 && size > most; axis++) tangent[axis] *= most / size;
    nb_subtract(tangent, contact->tangent_impulse, tangent_change);
    apply(movers, contact, tangent_change);
    memcpy(contact->tangent_impulse, tangent, sizeof tangent);
    return (nb_length(normal_change) + nb_length(tangent_change)) / contact->normal_mass;
}

void nb_contacts_resolve(NbBodies *bodies, double dt) {
    NbContacts *contacts = bodies->contacts;
    if (contacts->count == 0) return;
    NbContact *first = contacts->items, *end = first + contacts->count;
    for (size_t k = 0; k < bodies->scene->solid_count; k++) contacts->movers[k] = mover_of(bodies, k);
    for (NbContact *contact = first; contact < end; contact++) prepare(bodies, contact, dt);
    double largest = 0, change = 1;
    for (int round = 0; round < MOST_ROUNDS && change > SETTLED * largest; round++) {
        change = 0;
        for (NbContact *contact = first; contact < end; contact++)
            change = fmax(change, solve(contacts->movers, contact));
        largest = fmax(largest, change);
    }
    for (const NbContact *contact = first; contact < end; contact++) {
        for (int side = 0; side < sides_of(contact); side++) {
            double impulse[3], angular[3];
            for (int axis = 0; axis < 3; axis++)
                impulse[axis] = (side ? -1 : 1) * (contact->normal_impulse * contact->normal[axis] +
                                                   contact->tangent_impulse[axis]);
            nb_cross(contact->arms[side], impulse, angular);
            nb_bodies_push(bodies, contact->solids[side], impulse, angular);
        }
    }
}
