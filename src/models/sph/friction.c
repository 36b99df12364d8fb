#include "models/sph/friction.h"

#include "models/sph/kernel.h"

/* That which Manning's n is defined for. */
#define MANNING_GRAVITY 9.81

/* Under the eddy viscosity of eddies.cl, the speed at a height z is z^(1/6) u* / (this * n sqrt(g)), if the
 * mean is Manning's: 6 / 7 - 6 / 91. */
#define MEAN_OF_PROFILE (72.0 / 91)

/* In spacings: the height whose speed the first rows have, as the kernel smooths the profile. */
#define FIRST_HEIGHT 0.5

/* Up to this Reynolds number of a spacing, at a tenth of the sound speed, the particles may resolve a
 * boundary layer. */
#define RESOLVED_REYNOLDS 1000

/* The share of its limit up to which a viscosity is held between steps. */
#define HELD_VISCOSITY 0.5

enum { MOST_HELD_STEPS = 8 };

/* In spacings, at the speeds that are given. Water that passes a solid faster is not shifted in time. */
#define MOST_HELD_TRAVEL 0.5

/* The share of a difference of velocity that a held force may take away. */
#define MOST_HELD_DAMPING 0.5

NbStatus nb_friction_choose(NbSolid *solid, NbError *error) {
    const NbSolidKeys *own = solid->keys;
    if (!isnan(own->drag) && !isnan(own->manning))
        return nb_fail(error, NB_BAD_INPUT, "drag and manning both give its friction; keep one");
    if (own->slip == NB_SLIP_NONE && !(isnan(own->drag) && isnan(own->manning)))
        return nb_fail(error, NB_BAD_INPUT,
                       "%s is for a wall that the fluid slips along, and slip is none; keep one",
                       isnan(own->drag) ? "manning" : "drag");
    if (own->drag > 0) solid->material = NB_WALL_DRAGS;
    if (own->manning > 0) solid->material = NB_WALL_ROUGH;
    return NB_OK;
}

static double drag_of(const NbScene *scene, const NbSolid *solid) {
    if (solid->material == NB_WALL_DRAGS) return solid->keys->drag;
    if (solid->material != NB_WALL_ROUGH) return 0;
    return MANNING_GRAVITY * pow(MEAN_OF_PROFILE * solid->keys->manning, 2) /
           cbrt(FIRST_HEIGHT * scene->scale.spacing);
}

static double top_drag(const NbScene *scene) {
    double top = 0;
    for (size_t k = 0; k < scene->solid_count; k++) top = fmax(top, drag_of(scene, &scene->solids[k]));
    return top;
}

/* The rates are for each step, at a tenth of the sound speed. */
unsigned nb_held_steps(const NbScene *scene) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    if (sph->density_method == NB_SUMMATION) return 1; /* nothing else would damp what a lag excites */
    double damping = 1.5 * sph->artificial_viscosity, drag = 0.16 * sph->smoothing * top_drag(scene);
    double passing =
        sph->cfl * sph->smoothing * fmax(scene->top_speed, scene->driven_speed) / sph->sound_speed;
    double most = nb_clamp(MOST_HELD_TRAVEL / (passing + 1e-9), MOST_HELD_STEPS / 2.0, MOST_HELD_STEPS);
    return (unsigned)nb_clamp(MOST_HELD_DAMPING / (sph->cfl * (damping + drag) + 1e-9), 1, most);
}

static bool has_material(const NbScene *scene, int material) {
    bool found = false;
    for (size_t k = 0; k < scene->solid_count; k++) found |= scene->solids[k].material == material;
    return found;
}

static bool has_smooth_walls(const NbScene *scene) {
    const NbWater *water = nb_water_of(scene);
    bool is_viscous = false;
    for (int k = 0; k < water->fluid_count; k++) is_viscous |= water->fluids[k].viscosity > 0;
    return is_viscous && has_material(scene, NB_WALL_SMOOTH);
}

bool nb_walls_shed_eddies(const NbScene *scene) {
    return has_smooth_walls(scene) || has_material(scene, NB_WALL_ROUGH);
}

/* Mirrored velocities cost time, and add nothing to the wall function where the boundary layer is far too
 * thin. */
static NbStatus settle(NbScene *scene, NbError *error) {
    (void)error;
    const NbWater *water = nb_water_of(scene);
    NbSolids *solids = nb_solids_of(scene);
    solids->smooth_ones_stick = has_smooth_walls(scene) && water->sound_speed / 10 * scene->scale.spacing <
                                                               RESOLVED_REYNOLDS * water->top_viscosity;
    solids->stick |= solids->smooth_ones_stick;
    bool is_inviscid = water->top_viscosity == 0 && water->shear_modulus == 0;
    for (size_t k = 0; k < scene->solid_keys.count && is_inviscid; k++) {
        int *slip = &((NbSolidKeys *)scene->solid_keys.items)[k].slip;
        if (*slip == NB_SLIP_AUTO) *slip = NB_SLIP_FREE;
    }
    return NB_OK;
}

/* A wall particle this many rows away is so for as many rows of fluid. */
static double drag_term(double radii, int row) {
    return fmax(row, 0) * nb_kernel_slope(radii);
}

bool nb_viscosity_is_held(const NbScene *scene) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    const NbWater *water = nb_water_of(scene);
    double step = sph->cfl * nb_smoothing_length(sph) / water->top_sound_speed;
    return nb_held_steps(scene) * step * water->top_viscosity <=
           HELD_VISCOSITY * NB_VISCOUS_STEP * pow(nb_smoothing_length(sph), 2);
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    NbPlan *plan = &setup->plan;
    double top = top_drag(scene), spacing = scene->scale.spacing;
    plan->table_count = top > 0 ? NB_RECORD_WIDTH * scene->solid_count : 0;
    plan->table = nb_arena_allocate(setup->arena, plan->table_count, sizeof *plan->table);
    if (!plan->table) return nb_fail_memory(error);
    for (size_t k = 0; top > 0 && k < scene->solid_count; k++)
        plan->table[NB_RECORD_WIDTH * k] = (float)drag_of(scene, &scene->solids[k]);

    /* Scaled so that the rows of fluid along a flat wall lose, together, exactly the stress that was asked
     * for. */
    nb_plan_param(plan, "per_drag",
                  1 / (spacing * nb_kernel_gradient(scene) * nb_lattice_sum(scene, drag_term)));
    nb_plan_param(plan, "most_drag", top);
    nb_plan_param(plan, "first_height", FIRST_HEIGHT * spacing / scene->space.radius);
    nb_plan_switch(plan, "DRAGS", top > 0);
    nb_plan_switch(plan, "SMOOTH_WALLS", has_smooth_walls(scene));
    nb_plan_switch(plan, "VISCOSITY_IS_HELD", nb_viscosity_is_held(scene));
    nb_plan_file(plan, NB_HELPERS, "models/sph/friction.cl");
    return NB_OK;
}

const NbModule nb_friction_module = {&nb_fluid_family, .fill = {[NB_FILL_SETTLE] = settle},
                                     .declare = declare};
