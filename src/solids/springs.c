#include "solids/springs.h"

#include "solids/rigid.h"

#include <string.h>

/* Of a swing, in a step. The period is then right to 0.05%. */
#define MOST_RADIANS 0.1

/* The share of a velocity that damping may take in a step. */
#define MOST_DAMPING 0.2

static const NbKey keys[] = {
    {NB_KEY(NbSpring, name, TEXT), .help = "a label for messages and probes"},
    {NB_KEY(NbSpring, solid, TEXT), .required = true, .help = "the name of a free solid"},
    {NB_KEY(NbSpring, at, VECTOR), NB_ANY_SIGN,
     .help = "where it is tied to that; by default the center of mass"},
    {NB_KEY(NbSpring, to, VECTOR), NB_ANY_SIGN, .help = "where the other end is tied"},
    {NB_KEY(NbSpring, to_solid, TEXT), .help = "the name of a solid that the other end rides on"},
    {NB_KEY(NbSpring, stiffness, NUMBER), .required = true, NB_NOT_NEGATIVE, .unit = "N/m",
     .help = "the force for each meter of stretch"},
    {NB_KEY(NbSpring, damping, NUMBER), .preset = "0", NB_NOT_NEGATIVE, .unit = "N s/m",
     .help = "and for each m/s of stretching"},
    {NB_KEY(NbSpring, length, NUMBER), NB_NOT_NEGATIVE, .unit = "m",
     .help = "at rest; by default that at the start"},
    {NB_KEY(NbSpring, slack, FLAG), .preset = "false", .help = "whether it only pulls, as a rope does"},
    {0}};

const NbTable nb_spring_table = {NULL, keys, sizeof(NbSpring)};

/* A message starts with the key at fault. */
static NbStatus find_ends(const NbScene *scene, NbSpring *spring, NbError *error) {
    spring->ends[1] = NB_NO_SOLID;
    NB_TRY(nb_find_rigid_solid(scene, "solid", spring->solid, &spring->ends[0], error));
    if (spring->to_solid)
        NB_TRY(nb_find_rigid_solid(scene, "to_solid", spring->to_solid, &spring->ends[1], error));
    if (!scene->solids[spring->ends[0]].keys->free)
        return nb_fail(error, NB_BAD_INPUT, "solid is \"%s\", which is not free; give it \"free\": true",
                       nb_excerpt(spring->solid).text);
    if (spring->ends[0] == spring->ends[1])
        return nb_fail(error, NB_BAD_INPUT, "to_solid is the same as solid; name another");
    if (spring->to.components || spring->to_solid) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "to is needed: the point where the other end is tied");
}

void nb_springs_plan(NbScene *scene, NbProblems *problems) {
    NbError error;
    for (size_t k = 0; k < scene->springs.count && !problems->full; k++) {
        NbStatus status = find_ends(scene, (NbSpring *)scene->springs.items + k, &error);
        if (status != NB_OK) nb_error_extend_path(&error, "springs.%zu", k);
        nb_problems_note(problems, status, &error);
    }
}

double nb_point_mobility(const NbScene *scene, size_t solid, const double point[3]) {
    if (solid == NB_NO_SOLID || !scene->solids[solid].motion.is_free) return 0;
    const NbRigid *rigid = &scene->solids[solid].rigid;
    NbMatrix inverse = nb_matrix_inverse(rigid->inertia, rigid->fixed_about);
    return 1 / rigid->mass +
           pow(nb_distance(point, scene->solids[solid].motion.center), 2) * nb_matrix_trace(&inverse);
}

/* Gives the mobility of the end's point. Fills in that point, if it was left out. */
static double tie(const NbScene *scene, size_t index, NbVector *point) {
    if (index == NB_NO_SOLID) return 0;
    if (!point->components) memcpy(point->at, scene->solids[index].motion.center, sizeof point->at);
    point->components = scene->space.dimensions;
    return nb_point_mobility(scene, index, point->at);
}

NbStatus nb_springs_prepare(NbScene *scene, NbError *error) {
    struct {
        double frequency_squared, damping_rate;
    } *totals = nb_arena_allocate(&scene->arena, scene->solid_count, sizeof *totals);
    if (!totals) return nb_fail_memory(error);
    for (size_t k = 0; k < scene->springs.count; k++) {
        NbSpring *spring = (NbSpring *)scene->springs.items + k;
        double mobility = tie(scene, spring->ends[0], &spring->at) + tie(scene, spring->ends[1], &spring->to);
        nb_warn_if_off_solid(scene, &scene->solids[spring->ends[0]], spring->at.at,
                             nb_item_label("springs", k, spring->name).text, "at");
        double length = nb_distance(spring->at.at, spring->to.at);
        if (isnan(spring->length)) spring->length = length;
        double stretch = spring->slack ? fmax(length - spring->length, 0) : fabs(length - spring->length);
        scene->driven_speed = fmax(scene->driven_speed, stretch * sqrt(spring->stiffness * mobility));
        for (const size_t *end = spring->ends; end < spring->ends + 2 && *end != NB_NO_SOLID; end++) {
            totals[*end].frequency_squared += spring->stiffness * mobility;
            totals[*end].damping_rate += spring->damping * mobility;
            scene->longest_step =
                fmin(scene->longest_step, fmin(MOST_RADIANS / sqrt(totals[*end].frequency_squared),
                                               MOST_DAMPING / totals[*end].damping_rate));
        }
    }
    return NB_OK;
}
