#include "models/sph/uplift.h"

#include "models/sph/kernel.h"
#include "solids/joints/clearances.h"
#include "solids/wall_table.h"
#include "solids/walls.h"

enum { FIND_EVERY = 8 };

/* The head in a patch changes by at most this many times sqrt(g spacing), or by this share each time that it
 * is found. */
#define SEEPING_SPEED 2
#define SEEPING_SHARE 0.05

typedef struct {
    const NbScene *scene;
    NbBuffer *faces, *device_rims, *device_sums;
    NbBuffer *recesses; /* one for each solid; NULL if the scene has no joints */
    float *rims;   /* for each solid: the scalar at its center of still water that has the pressure round its
                      patches, or NaN */
    float *seeped; /* the same, for a dry patch too */
    int64_t (*sums)[NB_RIM_SUMS];
    bool any, is_stale; /* some solid has a wet patch; and the device has yet to hear of it */
} Uplift;

extern const NbModule nb_uplift_module;

static const NbTerm term = {"reached", "load", NB_NAMES("x", "y", "z")};

/* ---- Faces ---- */

static double solid_share(const NbScene *scene, const NbSolid *solid, const double point[3]) {
    return nb_clamp(0.5 - (nb_solid_distance(solid, point) - solid->slack) / scene->scale.spacing, 0, 1);
}

/* The area that water would reach if it were all round. Taking away what it does reach then leaves just what
 * the other solid hides, particle by particle, however the two lean on each other. */
static void add_reachable(const NbScene *scene, const NbSolid *solid, const double drawn[3], double depth,
                          double scale, float face[3]) {
    double spacing = scene->scale.spacing;
    int reach = (int)(scene->space.radius / spacing), layers = scene->space.dimensions == 3 ? reach : 0;
    for (int z = -layers; z <= layers; z++) {
        for (int y = -reach; y <= reach; y++) {
            for (int x = -reach; x <= reach; x++) {
                double offset[3] = {x * spacing, y * spacing, z * spacing}, beside[3];
                double slope = nb_kernel_slope(nb_length(offset) / scene->space.radius);
                if (slope == 0 || nb_length(offset) < depth - spacing / 2) continue;
                nb_add_scaled(drawn, 1, offset, beside);
                double weight = scale * slope * (1 - solid_share(scene, solid, beside)) / scene->space.radius;
                for (int axis = 0; axis < 3; axis++) face[axis] += (float)(weight * offset[axis]);
            }
        }
    }
}

/* The outward area that a wall particle stands for, in squares of a spacing; and then its depth in radii. */
static void find_face(const NbScene *scene, const NbPoint *point, float face[4]) {
    const NbSolid *solid = &scene->solids[point->species];
    double drawn[3];
    nb_wall_particle_as_drawn(scene, point, drawn);
    double depth = solid->slack - nb_solid_distance(solid, drawn);
    face[3] = (float)(depth / scene->space.radius);
    add_reachable(scene, solid, drawn, depth,
                  2 * nb_kernel_gradient(scene) * scene->scale.spacing * (1 - point->shortfall), face);
}

/* ---- Running ---- */

NbStatus nb_uplift_send(NbStepper *stepper, NbError *error) {
    Uplift *uplift = nb_stepper_part(stepper, &nb_uplift_module);
    if (!uplift || !uplift->is_stale) return NB_OK;
    uplift->is_stale = false;
    return nb_buffer_write(uplift->device_rims, 0, uplift->scene->solid_count * sizeof *uplift->rims,
                           uplift->rims, error);
}

NbStatus nb_uplift_add(NbStepper *stepper, NbError *error) {
    const Uplift *uplift = nb_stepper_part(stepper, &nb_uplift_module);
    if (!uplift || !uplift->any) return NB_OK;
    return nb_stepper_launch(stepper, "press_patches", stepper->store->set[NB_SOLID], &(NbArguments){0},
                             error);
}

static void note_rims(Uplift *uplift) {
    uplift->is_stale |= uplift->any;
    uplift->any = false;
    for (size_t k = 0; k < uplift->scene->solid_count; k++) uplift->any |= !isnan(uplift->rims[k]);
    uplift->is_stale |= uplift->any;
}

/* Water takes time to seep in, so the slap of a wave on the rim does not reach the patch. Either may be NaN.
 */
static double seep(const NbScene *scene, double before, double found, double time) {
    double g = nb_length(scene->scale.gravity), per_head = g / pow(nb_water_of(scene)->sound_speed, 2);
    double most =
        fmax(SEEPING_SPEED * sqrt(g * scene->scale.spacing) * time * per_head, SEEPING_SHARE * fabs(before));
    return isnan(before) || isnan(found) || g == 0 ? found : nb_clamp(found, before - most, before + most);
}

/* It comes after the walls have their pressures. */
static NbStatus find_rims(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    Uplift *uplift = nb_stepper_part(stepper, &nb_uplift_module);
    NbArguments arguments = {{NB_BUFFER(sums, uplift->device_sums)}};
    if (nb_stepper_has_any(stepper, NB_MOBILE))
        NB_TRY(nb_stepper_launch(stepper, "sum_rims", stepper->store->set[NB_SOLID], &arguments, error));
    size_t count = uplift->scene->solid_count, bytes = count * sizeof *uplift->sums;
    NB_TRY(nb_buffer_read(uplift->device_sums, 0, bytes, uplift->sums, error));
    NB_TRY(nb_ranks_sum(stepper->ranks, *uplift->sums, count * NB_RIM_SUMS, error));
    for (size_t k = 0; k < count; k++) {
        const int64_t *sums = uplift->sums[k];
        double found =
            sums[NB_RIM_WEIGHT] > 0 ? (double)sums[NB_RIM_SCALAR] / (double)sums[NB_RIM_WEIGHT] : NAN;
        uplift->seeped[k] = (float)seep(uplift->scene, uplift->seeped[k], found, FIND_EVERY * time->dt);
        uplift->rims[k] = sums[NB_RIM_WET] > 0 ? uplift->seeped[k] : NAN;
    }
    note_rims(uplift);
    return nb_buffer_clear(uplift->device_sums, bytes, error);
}

/* ---- The module ---- */

static bool is_used(const NbScene *scene) {
    bool any = false;
    for (size_t k = 0; k < scene->solid_count; k++) any |= nb_solid_is_loose(&scene->solids[k]);
    return any;
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    NbPlan *plan = &setup->plan;
    nb_plan_term(plan, term);
    nb_plan_param(plan, "collision_margin", nb_scene_collision_margin(scene) / scene->space.radius);
    nb_plan_bind(plan, NB_READ_ONLY, "float4", "faces");
    nb_plan_bind(plan, NB_READ_ONLY, "float", "rims");
    nb_plan_switch(plan, "SOLIDS_ARE_JOINED", scene->joints.count > 0);
    if (scene->joints.count > 0) nb_plan_bind(plan, NB_READ_ONLY, "NbDeviceRecess", "recesses");
    nb_plan_stage(plan, (NbStage){"find rims", NB_PHASE_FIELDS, .run = find_rims, .every = FIND_EVERY});
    nb_plan_file(plan, NB_RULES, "models/sph/uplift.cl");
    return NB_OK;
}

static NbDeviceRecess recess_of(const NbScene *scene, size_t solid) {
    NbRecess recess = nb_clearances_recess(scene, solid);
    NbDeviceRecess device = {.height = (float)(recess.height / scene->space.radius),
                             .base = (uint32_t)recess.base};
    for (int axis = 0; axis < 3; axis++) {
        device.hinge[axis] = (float)(recess.hinge[axis] / scene->space.radius);
        device.normal[axis] = (float)recess.normal[axis];
    }
    return device;
}

static NbStatus send_recesses(Uplift *uplift, NbStepper *stepper, NbError *error) {
    size_t count = uplift->scene->solid_count;
    NbDeviceRecess *recesses = nb_arena_allocate(&stepper->arena, count, sizeof *recesses);
    if (!recesses) return nb_fail_memory(error);
    for (size_t k = 0; k < count; k++) recesses[k] = recess_of(uplift->scene, k);
    NB_TRY(nb_buffer_create_from(stepper->gpu, recesses, count * sizeof *recesses, &uplift->recesses, error));
    nb_stepper_bind(stepper, NB_BUFFER(recesses, uplift->recesses));
    return NB_OK;
}

static NbStatus start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    Uplift *uplift = part;
    size_t count = scene->solid_count;
    *uplift =
        (Uplift){scene, .rims = nb_arena_allocate(&stepper->arena, count, sizeof *uplift->rims),
                 .sums = nb_arena_allocate(&stepper->arena, count, sizeof *uplift->sums), .is_stale = true};
    uplift->seeped = nb_arena_allocate(&stepper->arena, count, sizeof *uplift->seeped);
    if (!uplift->rims || !uplift->seeped || !uplift->sums) return nb_fail_memory(error);
    for (size_t k = 0; k < count; k++) uplift->rims[k] = uplift->seeped[k] = NAN;
    NB_TRY(nb_wall_table_create(scene, (NbWallTable){nb_solid_is_loose, find_face}, stepper->gpu,
                                &uplift->faces, error));
    NB_TRY(nb_buffer_create(stepper->gpu, count * sizeof *uplift->rims, &uplift->device_rims, error));
    NB_TRY(nb_buffer_create(stepper->gpu, count * sizeof *uplift->sums, &uplift->device_sums, error));
    nb_stepper_bind(stepper, NB_BUFFER(faces, uplift->faces));
    nb_stepper_bind(stepper, NB_BUFFER(rims, uplift->device_rims));
    return scene->joints.count > 0 ? send_recesses(uplift, stepper, error) : NB_OK;
}

static void visit_state(void *part, NbState *state) {
    Uplift *uplift = part;
    if (state->restoring && !nb_state_holds(state, "bodies", "rims")) return;
    nb_state_values(state, "bodies", &(NbArray){"rims", NB_F32, uplift->scene->solid_count}, uplift->rims);
    nb_state_values(state, "bodies", &(NbArray){"seeped", NB_F32, uplift->scene->solid_count},
                    uplift->seeped);
    note_rims(uplift);
}

const NbModule nb_uplift_module = {.family = &nb_fluid_family,
                                   .is_used = is_used,
                                   .declare = declare,
                                   .run_size = sizeof(Uplift),
                                   .start = start,
                                   .state = visit_state};
