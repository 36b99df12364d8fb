#include "models/sph/tension/interfaces.h"

#include "scene/group_names.h"

typedef struct {
    NbList between;
    double surface_tension;
} Interface;

static const NbKey keys[] = {{NB_KEY(Interface, between, TEXTS), .required = true, .allows_index = true,
                              .most_items = 2, .help = "the names of two groups of different fluids"},
                             {NB_KEY(Interface, surface_tension, NUMBER), .required = true,
                              NB_SURFACE_TENSION, .help = "between those fluids"},
                             {0}};

const NbTable nb_interface_table = {NULL, keys, sizeof(Interface)};

/* A liquid has the same tension against a gas as against nothing, and gases mix. */
static double usual_tension(const NbScene *scene, int fluid, int other) {
    const NbFluid *a = &nb_water_of(scene)->fluids[fluid], *b = &nb_water_of(scene)->fluids[other];
    if (a->is_gas && b->is_gas) return 0;
    if (fluid != other && !a->is_gas && !b->is_gas) return nb_sph_keys(scene)->surface_tension;
    return a->is_gas ? b->surface_tension : a->surface_tension;
}

static NbStatus find_fluids(const NbScene *scene, size_t index, int fluids[2], NbError *error) {
    const Interface *interface = (const Interface *)nb_sph_keys(scene)->interfaces.items + index;
    NbShortText key = nb_key_path("model.interfaces", index, "between");
    if (interface->between.count != 2)
        return nb_fail(
            error, NB_BAD_INPUT,
            "%s has one group; name two. For a free surface, give the group its own surface_tension",
            key.text);
    for (int k = 0; k < 2; k++) {
        size_t group = 0;
        NB_TRY(nb_find_group(scene, key.text, ((const char *const *)interface->between.items)[k], NULL,
                             &group, error));
        fluids[k] = scene->regions[group].material;
    }
    if (fluids[0] != fluids[1]) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "%s names the same fluid twice; to tell two alike apart, give one group a \"fluid\" name of its own",
        key.text);
}

static NbStatus add_interface(const NbScene *scene, size_t index, NbTensions *tensions, NbError *error) {
    double tension = ((const Interface *)nb_sph_keys(scene)->interfaces.items)[index].surface_tension;
    int fluids[2];
    NB_TRY(find_fluids(scene, index, fluids, error));
    double *given = &tensions->between[fluids[0]][fluids[1]];
    if (!isnan(*given) && *given != tension)
        return nb_fail(
            error, NB_BAD_INPUT,
            "model.interfaces.%zu gives %g N/m to two fluids that an earlier one gave %g; remove one", index,
            tension, *given);
    *given = tensions->between[fluids[1]][fluids[0]] = tension;
    return NB_OK;
}

static NbStatus check_group(const NbScene *scene, size_t index, NbError *error) {
    if (isnan(nb_scene_group(scene, index)->surface_tension) ||
        !nb_water_of(scene)->fluids[scene->regions[index].material].is_gas)
        return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "particles.%zu.surface_tension is a liquid's against air, and this group is a gas; give "
                   "it to the liquid, or use model.interfaces",
                   index);
}

void nb_tensions_plan(const NbScene *scene, NbTensions *tensions, NbProblems *problems) {
    int count = nb_water_of(scene)->fluid_count;
    NbError error;
    for (int k = 0; k < count * count; k++) tensions->between[k / count][k % count] = NAN;
    for (size_t k = 0; k < scene->groups.count; k++)
        nb_problems_note(problems, check_group(scene, k, &error), &error);
    for (size_t k = 0; k < nb_sph_keys(scene)->interfaces.count && !problems->full; k++)
        nb_problems_note(problems, add_interface(scene, k, tensions, &error), &error);
    for (int k = 0; k < count * count; k++) {
        double *tension = &tensions->between[k / count][k % count];
        if (isnan(*tension)) *tension = usual_tension(scene, k / count, k % count);
    }
}

/* To a gas, a liquid is a wall, so the liquid bears it all. */
double nb_tension_borne(const NbWater *water, const NbTensions *tensions, int fluid, int other) {
    const NbFluid *own = &water->fluids[fluid], *theirs = &water->fluids[other];
    double share = fluid == other                  ? 1
                   : own->is_gas != theirs->is_gas ? theirs->is_gas
                                                   : own->density / (own->density + theirs->density);
    return share * tensions->between[fluid][other];
}

bool nb_is_denser(const NbWater *water, int fluid, int other) {
    double own = water->fluids[fluid].density, theirs = water->fluids[other].density;
    return own > theirs || (own == theirs && fluid <= other);
}

/* By Neumann's triangle. If the tensions make none, one of the three spreads between the others. */
double nb_corner_turn(const NbWater *water, const NbTensions *tensions, int fluid, int other) {
    if (fluid == other || water->fluids[fluid].is_gas || water->fluids[other].is_gas) return 0;
    double own = tensions->between[fluid][fluid], shared = tensions->between[fluid][other],
           theirs = tensions->between[other][other];
    return own * shared > 0
               ? acos(nb_clamp((own * own + shared * shared - theirs * theirs) / (2 * own * shared), -1, 1))
               : 0;
}

/* Each fluid displaces the next lighter one, and the lightest displaces air if there is any. */
double nb_wetting_energy(const NbWater *water, const NbTensions *tensions, int fluid) {
    for (double energy = 0;;) {
        int next = fluid;
        for (int k = 0; k < water->fluid_count; k++) {
            if (!nb_is_denser(water, k, fluid) && (next == fluid || nb_is_denser(water, k, next))) next = k;
        }
        if (next == fluid) return energy + (water->is_sealed ? 0 : tensions->between[fluid][fluid]);
        energy += tensions->between[fluid][next];
        fluid = next;
    }
}
