/* Contacts of an elastic solid's discs with other solids, and with itself. They are found once in a step. In
 * its substeps each is a damped spring against a plane, with Coulomb's friction. Both discs of a pair find
 * the same force, so neither writes to the other. */

#define MOST_CONTACTS NB_MOST_CONTACTS(DIMENSIONS)
#define MOST_PARTNERS (MOST_CONTACTS - DIMENSIONS)
#define CONTACTS_OF(elastic, disc)                                                                           \
    (ELASTIC_PART(NbElasticContact, elastic, NB_ELASTIC_CONTACTS) + (size_t)(disc)*MOST_CONTACTS)
#define ELASTIC_TALLY(elastic, solid) (ELASTIC_PART(NbElasticTally, elastic, NB_ELASTIC_TALLIES) + (solid))

/* The square of the radians that a contact rings through in the time that it is tuned to; and its damping, in
 * that time. */
#define CONTACT_STIFFNESS 0.25f
#define CONTACT_DAMPING 0.5f

#define USUAL_FRICTION 0.5f

/* Planes whose normals agree this well are one surface. */
#define SAME_PLANE 0.9f

/* Two discs face each other if their normals agree less than this. Of one solid, they must also be this many
 * spacings apart at rest. */
#define FACING (-0.2f)
#define LEAST_SELF_DISTANCE 3.0f

/* A plane is a normal, and in w the gap. */
typedef struct {
    float4 plane;
    float3 velocity;
    float weight;
    uint partner, solid;
} Touch;

/* Those with rigid solids come first. */
typedef struct {
    Touch rigid[DIMENSIONS], pairs[MOST_PARTNERS];
    int rigid_count, pair_count;
    long3 position;
    float radius, reach;
} Touches;

/* ---- Rigid solids ---- */

/* `plane` has the distance of the disc's center. The deepest of each surface is kept. */
INLINE void note_plane(Touches *found, float4 plane, float3 velocity, uint solid) {
    plane.w -= found->radius;
    if (!(plane.w < found->reach) || isnan(plane.x)) return;
    int place = 0, shallowest = 0;
    for (; place < found->rigid_count && DOT(found->rigid[place].plane, plane) < SAME_PLANE; place++) {
        if (found->rigid[place].plane.w > found->rigid[shallowest].plane.w) shallowest = place;
    }
    if (place == DIMENSIONS) place = shallowest;
    if (place == found->rigid_count || plane.w < found->rigid[place].plane.w)
        found->rigid[place] = (Touch){plane, velocity, 1.0f, solid + 1, solid};
    found->rigid_count = max(found->rigid_count, place + 1);
}

INLINE float4 rounded_box_plane(float3 from_center, float3 gap) {
    float3 outside = fmax((float3)(gap.xy, IN_3D(gap.z)), (float3)0.0f);
    return DOT(outside, outside) > 0.0f ? ball_plane(copysign(outside, from_center), 0.0f)
                                        : box_plane(from_center, gap);
}

INLINE void touch_collider(Touches *found, const NbDeviceSpace *space, Walls walls,
                           const global NbCollider *collider, float margin) {
    const global NbPose *pose = &walls.poses[collider->solid];
    float3 arm = arm_from_solid(space, pose, collider, found->position),
           per_unit = FLOAT3(space->radii_per_unit),
           velocity = field_at(&pose->velocity, arm) * space->radii_per_length;
    long3 offset = nearest_image(space, found->position - LONG3(collider->center));
    float3 from_center = pose->displaces ? times_transposed(pose->rotation, arm) - FLOAT3(collider->offset)
                                         : convert_float3(offset) * per_unit;
    float3 point = from_center + FLOAT3(collider->offset);
    float reach = found->radius + found->reach;
    for (uint at = collider->first_node; at < collider->end_node;) {
        const global NbColliderNode *node = &walls.nodes[at];
        float3 gap = fmax(fmax(FLOAT3(node->min) - point, point - FLOAT3(node->max)), (float3)0.0f);
        bool near = DOT(gap, gap) < reach * reach;
        for (uint k = 0; near && k < node->count; k++) {
            float4 plane = ball_plane(from_triangle(walls.corners, node->first + k, point), 0.0f);
            note_plane(found, (float4)(times(pose->rotation, plane.xyz), plane.w), velocity, collider->solid);
        }
        at = near ? at + 1 : node->after;
    }
    if (collider->end_node) return;
    long3 half_size = LONG3(collider->half_size);
    float3 gap = pose->displaces ? fabs(from_center) - convert_float3(half_size) * per_unit
                                 : convert_float3((offset < 0 ? -offset : offset) - half_size) * per_unit;
    float4 plane = collider->radius > 0.0f ? ball_plane(from_center, collider->radius - margin)
                                           : rounded_box_plane(from_center, gap + margin);
    note_plane(found, (float4)(times(pose->rotation, plane.xyz), plane.w), velocity, collider->solid);
}

INLINE void touch_rigid(Touches *found, const Elastic *elastic, const NbDeviceSpace *space, Walls walls) {
    SlabSpans near = slabs_near(space, found->position, found->radius + found->reach);
    FOR_COLLIDERS_IN (k, walls, near)
        touch_collider(found, space, walls, &walls.colliders[k], elastic->head.margin);
    long along[3] = {found->position.x, found->position.y, found->position.z};
    for (int face = 0; face < 2 * DIMENSIONS; face++) {
        int axis = face / 2;
        if (space->boundary[axis] != NB_REFLECT) continue;
        float distance =
            (face % 2 ? space->size[axis] - along[axis] : along[axis]) * space->radii_per_unit[axis];
        note_plane(found, (float4)((face % 2 ? -1.0f : 1.0f) * unit_along(axis), distance), 0.0f,
                   elastic->head.solid_count);
    }
}

/* ---- Other discs ---- */

INLINE bool outweighs(Touch a, Touch b) {
    return a.weight > b.weight || (a.weight == b.weight && a.partner < b.partner);
}

/* They are kept in order, so that the order of finding them does not matter. */
INLINE void note_pair(Touches *found, Touch touch) {
    for (int k = 0; k < found->pair_count; k++) {
        if (found->pairs[k].partner == touch.partner) return;
    }
    int place = found->pair_count;
    for (; place > 0 && outweighs(touch, found->pairs[place - 1]); place--) {
        if (place < MOST_PARTNERS) found->pairs[place] = found->pairs[place - 1];
    }
    if (place < MOST_PARTNERS) found->pairs[place] = touch;
    found->pair_count = min(found->pair_count + 1, MOST_PARTNERS);
}

/* The flatter of two discs sets their normal. Their weight fades as they slide apart, so that the surfaces
 * are smooth. */
INLINE void touch_disc(Touches *found, const Elastic *elastic, const NbDeviceSpace *space, uint own,
                       uint other) {
    const global NbElasticDisc *a = ELASTIC_DISC(elastic, own), *b = ELASTIC_DISC(elastic, other);
    const global NbElasticPoint *point = DISC_POINT(elastic, other), *own_point = DISC_POINT(elastic, own);
    if (DOT(FLOAT3(a->normal), FLOAT3(b->normal)) > FACING || b->contact_radius == 0.0f) return;
    float spacing = elastic->head.spacing;
    if (point->solid == own_point->solid &&
        distance(FLOAT3(point->rest), FLOAT3(own_point->rest)) < LEAST_SELF_DISTANCE * spacing)
        return;
    float3 apart = arm_from(space, LONG3(point->position), found->position),
           normal = normalize(a->spread * -FLOAT3(a->normal) + b->spread * FLOAT3(b->normal) + 0.01f * apart);
    float along = DOT(apart, normal), gap = along - (a->contact_radius + b->contact_radius),
          weight = 1.0f - length(apart - along * normal) / spacing;
    if (along > 0.0f && gap < found->reach && weight > 0.0f)
        note_pair(found,
                  (Touch){(float4)(normal, gap), 0.0f, weight, NB_PARTNER_IS_DISC | other, point->solid});
}

/* ---- The list of a disc ---- */

/* A value that only one solid gives counts; of two, the geometric mean. */
INLINE float friction_of_pair(float a, float b) {
    return isnan(a) ? (isnan(b) ? USUAL_FRICTION : b) : isnan(b) ? a : sqrt(a * b);
}

INLINE float3 shear_before(const global NbElasticContact *contacts, Touch touch) {
    for (int k = 0; k < MOST_CONTACTS && contacts[k].partner; k++) {
        if (contacts[k].partner == touch.partner && DOT(FLOAT3(contacts[k].normal), touch.plane) > SAME_PLANE)
            return FLOAT3(contacts[k].shear);
    }
    return 0.0f;
}

INLINE void store3(global float *array, float3 v) {
    vstore3(v, 0, array);
}

INLINE void store_contact(const Elastic *elastic, const NbElasticStep *step, uint disc, Touch touch,
                          float3 shear, global NbElasticContact *contact) {
    const global NbElasticDisc *own = ELASTIC_DISC(elastic, disc), *other = own;
    const global NbElasticSolid *partner = ELASTIC_SOLID(elastic, touch.solid);
    if (touch.partner & NB_PARTNER_IS_DISC) other = ELASTIC_DISC(elastic, touch.partner - NB_PARTNER_IS_DISC);
    float mass = touch.weight * (other == own ? own->mass : 0.5f * fmin(own->mass, other->mass));
    float friction = friction_of_pair(ELASTIC_SOLID(elastic, DISC_POINT(elastic, disc)->solid)->friction,
                                      partner->friction);
    *contact =
        (NbElasticContact){touch.partner, .gap = touch.plane.w,
                           .stiffness = CONTACT_STIFFNESS * mass / step->contact_time / step->contact_time,
                           .friction = own->slides | other->slides ? 0.0f : friction};
    store3(contact->normal, touch.plane.xyz);
    store3(contact->velocity, touch.velocity);
    store3(contact->shear, shear);
    if (partner->free_mass > 0.0f) atomic_inc(&ELASTIC_TALLY(elastic, touch.solid)->touches);
}

INLINE Touch touch_at(const Touches *found, int k) {
    return k < found->rigid_count ? found->rigid[k] : found->pairs[k - found->rigid_count];
}

INLINE void find_contacts(const Elastic *elastic, const NbDeviceSpace *space, Walls walls,
                          const NbElasticStep *step, uint disc) {
    Touches found;
    found.rigid_count = found.pair_count = 0;
    found.position = LONG3(DISC_POINT(elastic, disc)->position);
    found.radius = ELASTIC_DISC(elastic, disc)->contact_radius;
    found.reach = step->contact_reach;
    if (found.radius == 0.0f) return;
    touch_rigid(&found, elastic, space, walls);
    for (NearDiscs near = discs_near(elastic, found.position); next_disc(elastic, space, &near);)
        touch_disc(&found, elastic, space, disc, near.disc);

    global NbElasticContact *contacts = CONTACTS_OF(elastic, disc);
    float3 shears[MOST_CONTACTS];
    int count = found.rigid_count + found.pair_count;
    for (int k = 0; k < count; k++) shears[k] = shear_before(contacts, touch_at(&found, k));
    for (int k = 0; k < count; k++)
        store_contact(elastic, step, disc, touch_at(&found, k), shears[k], &contacts[k]);
    if (count < MOST_CONTACTS) contacts[count].partner = 0;
}

/* ---- Forces ---- */

INLINE float3 point_velocity(const Elastic *elastic, const global NbElasticPoint *point) {
    return times(
        ELASTIC_SOLID(elastic, point->solid)->rotation,
        interpolate(elastic, NODE_STATES(elastic, NB_VELOCITIES), point->cell, FLOAT3(point->in_cell)));
}

/* A free solid gives way only once in a step, so all its contacts together must be soft enough for that. */
INLINE float contact_stiffness(const Elastic *elastic, const NbElasticStep *step,
                               const global NbElasticContact *contact) {
    if (!SOLIDS_ARE_FREE || contact->partner & NB_PARTNER_IS_DISC) return contact->stiffness;
    float mass = ELASTIC_SOLID(elastic, contact->partner - 1)->free_mass;
    if (mass == 0.0f) return contact->stiffness;
    mass /= ELASTIC_TALLY(elastic, contact->partner - 1)->touches;
    return fmin(contact->stiffness, CONTACT_STIFFNESS * mass / step->body_time / step->body_time);
}

INLINE float3 no_longer_than(float3 v, float most) {
    float size = sqrt(DOT(v, v));
    return size > most ? most / size * v : v;
}

/* `slip` is the disc's velocity less its partner's, which it has had for `time`. */
INLINE float3 press_contact(global NbElasticContact *contact, const NbElasticStep *step, float stiffness,
                            float3 slip, float time) {
    float3 normal = FLOAT3(contact->normal), shear = FLOAT3(contact->shear);
    float parting = DOT(slip, normal), lead = CONTACT_DAMPING * step->contact_time;
    float gap = contact->gap += time * parting;
    float push = fmax(-stiffness * (gap + lead * parting), 0.0f), most = contact->friction * push;
    slip -= parting * normal;
    shear -= DOT(shear, normal) * normal + stiffness * step->substep * slip;
    shear = no_longer_than(shear, most);
    store3(contact->shear, shear);
    float3 force = push * normal + no_longer_than(shear - stiffness * lead * slip, most);
    if (SOLIDS_ARE_FREE) store3(contact->impulse, FLOAT3(contact->impulse) + step->substep * force);
    return force;
}

/* Forces are found in the middle of each substep. */
INLINE void add_contact_forces(const Elastic *elastic, const NbElasticStep *step, uint disc, bool is_first,
                               float3 *forces) {
    global NbElasticContact *contacts = CONTACTS_OF(elastic, disc);
    if (!contacts->partner) return;
    const global NbElasticPoint *point = DISC_POINT(elastic, disc);
    float3 velocity = point_velocity(elastic, point), total = 0.0f;
    for (int k = 0; k < MOST_CONTACTS && contacts[k].partner; k++) {
        uint partner = contacts[k].partner;
        float3 theirs = partner & NB_PARTNER_IS_DISC
                            ? point_velocity(elastic, DISC_POINT(elastic, partner - NB_PARTNER_IS_DISC))
                            : FLOAT3(contacts[k].velocity);
        total += press_contact(&contacts[k], step, contact_stiffness(elastic, step, &contacts[k]),
                               velocity - theirs, is_first ? 0.5f * step->substep : step->substep);
    }
    total = times_transposed(ELASTIC_SOLID(elastic, point->solid)->rotation, total);
    FOR_CORNERS (corner) forces[corner] += corner_weight(FLOAT3(point->in_cell), corner) * total;
}

/* Before the disc's point is moved. */
INLINE void push_free_solids(const Elastic *elastic, const NbDeviceSpace *space, Walls walls,
                             const NbElasticStep *step, uint disc) {
    const global NbElasticContact *contacts = CONTACTS_OF(elastic, disc);
    for (int k = 0; k < DIMENSIONS && contacts[k].partner && contacts[k].partner < NB_PARTNER_IS_DISC; k++) {
        uint solid = contacts[k].partner - 1;
        float mass = ELASTIC_SOLID(elastic, solid)->free_mass;
        if (mass == 0.0f) continue;
        add_load(
            ELASTIC_PART(uint, elastic, NB_ELASTIC_WRENCHES), solid,
            arm_from(space, LONG3(walls.poses[solid].center), LONG3(DISC_POINT(elastic, disc)->position)),
            -NB_WRENCH_SCALE * step->body_time / mass * FLOAT3(contacts[k].impulse));
    }
}
