/* Surface tension as a module. kernels/models/sph/tension/outline.cl has the method. */
#include "models/sph/tension/tension.h"

#include "models/sph/coupling.h"
#include "models/sph/kernel.h"
#include "models/sph/tension/abi.h"
#include "models/sph/tension/interfaces.h"

#include <stdlib.h>

/* In spacings: the radius of a drop whose pressure the sound speed is chosen for. It is squeezed by 0.5%. */
#define SMALL_DROP 8
#define DROP_STRAIN 0.005

/* The artificial viscosity times the sound speed, over the speed of ripples. With a sixth of this, a
 * violently shaken drop gains energy; and real viscosity is no substitute, since it lets small holes last. */
#define RIPPLE_DAMPING 0.65

typedef struct {
    NbTensions tensions;
    double largest; /* of those */
    bool has_triple_lines;
    double ripple_speed; /* the most of sqrt(tension / (spacing times the two densities together)) */
} Tension;

extern const NbModule nb_tension_module;

static Tension *tension_of(const NbScene *scene) {
    return nb_scene_part(scene, &nb_tension_module);
}

bool nb_has_tension(const NbScene *scene) {
    return tension_of(scene)->largest > 0;
}

double nb_capillary_sound_speed(const NbScene *scene) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    double pressure =
        (scene->space.dimensions - 1) * tension_of(scene)->largest / (SMALL_DROP * sph->spacing);
    return sqrt(pressure / (DROP_STRAIN * sph->density));
}

double nb_capillary_damping(const NbScene *scene) {
    return RIPPLE_DAMPING * tension_of(scene)->ripple_speed;
}

/* ---- Planning ---- */

/* The first key that only serves model.surface_tension, or else an empty text. */
static NbShortText first_dependent_key(const NbScene *scene) {
    for (size_t k = 0; k < scene->groups.count; k++) {
        if (!isnan(nb_scene_group(scene, k)->surface_tension))
            return nb_key_path("particles", k, "surface_tension");
        if (nb_scene_group(scene, k)->fluid) return nb_key_path("particles", k, "fluid");
    }
    for (size_t k = 0; k < scene->solid_keys.count; k++) {
        if (!isnan(((const NbSolidKeys *)scene->solid_keys.items)[k].contact_angle))
            return nb_key_path("solids", k, "contact_angle");
    }
    return (NbShortText){""};
}

static void refuse(const NbScene *scene, NbProblems *problems) {
    NbShortText key = first_dependent_key(scene);
    NbError error;
    if (*key.text)
        nb_problems_note(
            problems, nb_fail(&error, NB_BAD_INPUT, "%s needs a fluid model; remove it", key.text), &error);
}

static NbStatus check_without_tension(const NbScene *scene, NbError *error) {
    NbShortText key = nb_sph_keys(scene)->interfaces.count > 0 ? (NbShortText){"model.interfaces"}
                                                               : first_dependent_key(scene);
    if (!*key.text) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "%s needs model.surface_tension; give that, in N/m. Water's is 0.073",
                   key.text);
}

static void find_scales(const NbScene *scene, Tension *tension) {
    const NbWater *water = nb_water_of(scene);
    for (int fluid = 0; fluid < water->fluid_count; fluid++) {
        for (int other = 0; other < water->fluid_count; other++) {
            double borne = nb_tension_borne(water, &tension->tensions, fluid, other);
            tension->has_triple_lines |= nb_corner_turn(water, &tension->tensions, fluid, other) > 0;
            tension->largest = fmax(tension->largest, tension->tensions.between[fluid][other]);
            tension->ripple_speed = fmax(tension->ripple_speed,
                                         sqrt(borne / (water->fluids[fluid].density * scene->scale.spacing)));
        }
    }
}

/* Only shifting keeps the particles of a surface in order, and a summed density has no pressure there. */
static NbStatus check_scheme(const NbSphKeys *sph, NbError *error) {
    if (sph->shifting != NB_SHIFTING_OFF && sph->density_method == NB_CONTINUITY) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "model.%s, which surface tension is unstable with; remove it",
                   sph->shifting == NB_SHIFTING_OFF ? "shifting is off" : "density_method is summation");
}

static void plan_tension(NbScene *scene, NbProblems *problems) {
    static const char *const records[] = {"surface",    "capillary", "bend",
                                          "sharpening", "meniscus",  "contact"};
    static const NbField corner = {"corner", NB_STATE, NB_F32, 1, .is_hidden = true};
    Tension *tension = tension_of(scene);
    NbError error;
    if (isnan(nb_sph_keys(scene)->surface_tension)) {
        nb_problems_note(problems, check_without_tension(scene, &error), &error);
        return;
    }
    if (problems->count > 0 || !scene->is_whole) return;
    nb_tensions_plan(scene, &tension->tensions, problems);
    find_scales(scene, tension);
    if (!nb_has_tension(scene)) return;
    nb_problems_note(problems, check_scheme(nb_sph_keys(scene), &error), &error);
    if (tension->has_triple_lines)
        nb_problems_note(problems, nb_fields_add(&scene->fields, corner, &error), &error);
    for (size_t k = 0; k < NB_COUNT(records); k++) {
        NbField field = {records[k], NB_STATE, NB_F32, NB_RECORD_WIDTH, .is_hidden = true};
        nb_problems_note(problems, nb_fields_add(&scene->fields, field, &error), &error);
    }
}

/* The step is that of Brackbill, Kothe and Zemach (1992). */
static NbStatus settle(NbScene *scene, NbError *error) {
    if (!nb_has_tension(scene)) return NB_OK;
    const NbWater *water = nb_water_of(scene);
    if (water->is_sealed && water->fluid_count == 1 && scene->groups.count > 1)
        nb_text_add(&scene->warnings,
                    "model.surface_tension has no surface to act on at the start, since all groups are the "
                    "same fluid; for an interface, give one a \"fluid\" name of its own\n");
    double step = scene->scale.spacing / (sqrt(4 * M_PI) * tension_of(scene)->ripple_speed);
    scene->longest_step = fmin(scene->longest_step, step);
    if (!(scene->fixed_step > step)) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "time.dt is %g s, but the surface tension allows only %.3g s at this spacing; lower it, "
                   "or leave it on \"auto\"",
                   scene->fixed_step, step);
}

/* ---- Stages ---- */

#define OUTLINE_SUMS                                                                                         \
    NB_NAMES("x", "y", "z", "weight", "wall_x", "wall_y", "wall_z", "dry_x", "dry_y", "dry_z", "dry",        \
             "foreign_x", "foreign_y", "foreign_z", "foreign", "tension", "signed_tension", "corner",        \
             "wall", "cosine")

/* A run with no triple lines leaves out the first field of each list. */
static const NbStage stages[] = {
    {"outline", NB_PHASE_FIELDS, .sums = OUTLINE_SUMS, .rough_sums = 14, .over = NB_MOBILE,
     .with = NB_ALL_SETS, .reads = NB_NAMES("corner"),
     .writes = NB_NAMES("corner", "surface", "capillary", "sharpening", "meniscus", "contact")},
    {"smoothing", NB_PHASE_FIELDS,
     .sums = NB_NAMES("x", "y", "z", "area", "usual", "last", "smoothed", "corner"), .over = NB_MOBILE,
     .with = NB_SET_BIT(NB_MOBILE), .reads = NB_NAMES("corner", "surface", "bend"),
     .writes = NB_NAMES("corner", "surface", "bend", "sharpening"), .needs_no_velocity = true},
    {"curvature", NB_PHASE_FIELDS,
     .sums = NB_NAMES("turn", "span", "gain_x", "gain_y", "gain_z", "slip_x", "slip_y", "slip_z"),
     .over = NB_MOBILE, .with = NB_ALL_SETS, .reads = NB_NAMES("corner", "surface"),
     .writes = NB_NAMES("corner", "capillary", "bend", "contact")}};

static const NbStage energy_stage = {"surface_energy", NB_PHASE_ON_DEMAND, .sums = OUTLINE_SUMS,
                                     .over = NB_MOBILE, .with = NB_ALL_SETS};

static const NbTerm contact_line = {"contact_line", "load", NB_NAMES("x", "y", "z"), NB_NAMES("contact")};

/* A neighbor this many rows down is missing for as many rows, whose depths add up to half of its square. */
static double gradient_term(double radii, int row) {
    return row > 0 ? nb_kernel_slope(radii) * row * row : 0;
}

static double depth_term(double radii, int row) {
    return gradient_term(radii, row) * row / 2;
}

static void add_constants(const NbScene *scene, NbPlan *plan) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    double largest = tension_of(scene)->largest, radius = scene->space.radius;
    nb_plan_param(plan, "capillarity", largest / (sph->density * radius * radius));
    nb_plan_param(plan, "adhesion", largest / (sph->spacing * nb_water_of(scene)->pressure_unit));
    /* The mean depth of the particles under a flat surface, weighted by their gradients. */
    nb_plan_param(plan, "layer_depth",
                  sph->spacing / radius * nb_lattice_sum(scene, depth_term) /
                      nb_lattice_sum(scene, gradient_term));
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    NbPlan *plan = &setup->plan;
    add_constants(scene, plan);
    bool has_corners = tension_of(scene)->has_triple_lines;
    for (size_t k = 0; k < NB_COUNT(stages); k++) {
        NbStage stage = stages[k];
        if (!has_corners) stage.reads++, stage.writes++;
        nb_plan_stage(plan, stage);
    }
    nb_plan_switch(plan, "TRIPLE_LINES", has_corners);
    nb_plan_switch(plan, "TENSION", 1);
    nb_plan_bind(plan, NB_READ_ONLY, "float4", "tensions");
    nb_plan_file(plan, NB_TYPES, "models/sph/tension/abi.h");
    nb_plan_file(plan, NB_RULES, "models/sph/tension/outline.cl");
    nb_plan_file(plan, NB_RULES, "models/sph/tension/smoothing.cl");
    nb_plan_file(plan, NB_RULES, "models/sph/tension/wetting.cl");
    nb_plan_file(plan, NB_RULES, "models/sph/tension/curvature.cl");
    if (nb_water_finds_loads(scene)) {
        nb_plan_term(plan, contact_line);
        nb_plan_local(plan, "float3", "line_pull");
        nb_plan_file(plan, NB_RULES, "models/sph/tension/load.cl");
    }
    if (nb_water_of(scene)->has_gauges) {
        nb_plan_stage(plan, energy_stage);
        nb_plan_file(plan, NB_RULES, "models/sph/tension/energy.cl");
    }
    return NB_OK;
}

/* ---- The run ---- */

typedef float Row[4];

static void fill_table(const NbScene *scene, Row *rows) {
    const Tension *tension = tension_of(scene);
    const NbWater *water = nb_water_of(scene);
    for (int fluid = 0; fluid < water->fluid_count; fluid++) {
        for (int other = 0; other < water->fluid_count; other++) {
            double borne = nb_tension_borne(water, &tension->tensions, fluid, other) / tension->largest;
            rows[NB_TENSION_ROW(fluid, other)][0] =
                (float)(nb_is_denser(water, fluid, other) ? borne : -borne);
            rows[NB_TENSION_ROW(fluid, other)][1] =
                (float)nb_corner_turn(water, &tension->tensions, fluid, other);
        }
        rows[NB_TENSION_ROW(fluid, fluid)][1] =
            (float)(nb_wetting_energy(water, &tension->tensions, fluid) / tension->largest);
    }
    for (size_t k = 0; k < scene->solid_keys.count; k++) {
        double angle = ((const NbSolidKeys *)scene->solid_keys.items)[k].contact_angle;
        rows[NB_FIRST_WETTING_ROW + k][0] = isnan(angle) ? 0 : (float)cos(angle * M_PI / 180);
    }
}

static NbStatus start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    NbBuffer **table = part;
    size_t count = NB_FIRST_WETTING_ROW + scene->solid_count + 1;
    NB_TRY(nb_buffer_create(stepper->gpu, count * sizeof(Row), table, error));
    nb_stepper_bind(stepper, NB_BUFFER(tensions, *table));
    Row *rows = calloc(count, sizeof *rows);
    if (!rows) return nb_fail_memory(error);
    fill_table(scene, rows);
    NbStatus status = nb_buffer_write(*table, 0, count * sizeof *rows, rows, error);
    free(rows);
    return status;
}

double nb_surface_energy_unit(const NbScene *scene) {
    return tension_of(scene)->largest * nb_water_of(scene)->volume / scene->space.radius;
}

NbStatus nb_add_surface_energy(NbStepper *stepper, NbBuffer *sums, size_t first_sum, NbError *error) {
    return nb_add_stage_sums(stepper, energy_stage.name, sums, first_sum, error);
}

const NbModule nb_tension_module = {
    .family = &nb_fluid_family,
    .refuse = refuse,
    .size = sizeof(Tension),
    .plan = {[NB_PLAN_EXTRAS] = plan_tension},
    .fill = {[NB_FILL_SETTLE] = settle},
    .is_used = nb_has_tension,
    .declare = declare,
    .run_size = sizeof(NbBuffer *),
    .start = start,
};
