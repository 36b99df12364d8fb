#include "engine/stages/source.h"

#include "base/embedded.h"

#include <stdio.h>
#include <string.h>

const NbPass nb_census_pass = {"census", NB_NAMES("neighbors"), NB_MOBILE, NB_ALL_SETS, NB_WRITES_COUNT};

int nb_pass_finds(const NbPass *pass, const NbScene *scene, bool has_lists) {
    if (scene->scale.nearest && pass != &nb_census_pass) return NB_FINDS_NEAREST;
    return has_lists ? NB_FINDS_IN_LISTS : NB_FINDS_BY_WALKING;
}

/* Teams pay where lists are long, and where there are too few particles to fill a device. */
NbTeams nb_teams_for(const NbWorkload *work) {
    const double crowded = 60;
    if (work->vector_loops) return (NbTeams){0};
    if (nb_too_few_to_fill(work)) return (NbTeams){1};
    return work->crowding >= crowded ? (NbTeams){NB_TEAM_SIZE} : (NbTeams){0};
}

bool nb_pass_in_teams(const NbPass *pass, int finds, NbTeams teams) {
    return teams.rounds > 0 && finds == NB_FINDS_IN_LISTS && pass->writes == NB_WRITES_MOTION &&
           !pass->chooses;
}

NbShortText nb_pass_kernel_name(const NbPass *pass, int finds, bool batched) {
    static const char *const ways[] = {
        [NB_FINDS_IN_LISTS] = "listed", [NB_FINDS_BY_WALKING] = "walking", [NB_FINDS_NEAREST] = "nearest"};
    NbShortText name;
    snprintf(name.text, sizeof name.text, "%s_%s", pass->name, batched ? "batched" : ways[finds]);
    return name;
}

static void add_model_names(NbText *source, const NbModelSetup *setup) {
    nb_text_add(source, "typedef struct {\n");
    for (size_t k = 0; k < setup->param_count; k++)
        nb_text_add(source, "    float %s;\n", setup->param_names[k]);
    nb_text_add(source, "} Params;\n");
    for (size_t k = 0; k < setup->switch_count; k++)
        nb_text_add(source, "#define %s %d\n", setup->switch_names[k], setup->switches[k]);
    for (int k = 0; setup->faults && setup->faults[k].name; k++) {
        nb_text_add(source, "#define FAULT_%s %d\n", setup->faults[k].name, NB_FIRST_MODEL_FAULT + k);
    }
}

static void add_sum_types(NbText *source, const NbPass *pass) {
    nb_text_add(source, "#define %s_each_sum(X)", pass->name);
    for (const char *const *sum = pass->sums; *sum; sum++) nb_text_add(source, " X(%s)", *sum);
    nb_text_add(source, "\ntypedef struct { %s_each_sum(SUM_AS_FLOAT) } %s_sums;\n", pass->name, pass->name);
    nb_text_add(source, "typedef struct { %s_each_sum(SUM_AS_REAL) %s} %s_terms;\n", pass->name,
                pass->chooses ? "real rank; " : "", pass->name);
}

static void add_kernel(NbText *source, const NbPassSource *plan, const NbPass *pass, int finds) {
    NbShortText name = nb_pass_kernel_name(pass, finds, plan->batched);
    nb_text_add(source,
                "#define RULE(part) %s_##part\n#define PASS_SUMS %s_each_sum\n"
                "#define PASS_KERNEL %s\n#define PASS_ADD %s_add\n"
                "#define PASS_WITH %uU\n#define PASS_WRITES %d\n#define PASS_CHOOSES %d\n#define PASS_FINDS "
                "%d\n#define PASS_IN_TEAMS %d\n#define PASS_BATCHED %d\n",
                pass->name, pass->name, name.text, name.text, pass->with, pass->writes, pass->chooses, finds,
                nb_pass_in_teams(pass, finds, plan->teams), plan->batched);
    nb_add_kernel_file(source, "engine/pass.cl");
}

static void add_switches(NbText *source, const NbPassSource *plan) {
    const NbScene *scene = plan->scene;
    const NbSceneFacts *facts = &scene->facts;
    bool may_remove = plan->setup->removes || plan->setup->captures;
    for (int axis = 0; axis < scene->space.dimensions; axis++)
        may_remove |= scene->space.boundary[axis] == NB_REMOVE;
    const struct {
        const char *name;
        int value;
    } switches[] = {{"SOLIDS_MOVE", facts->solids_move},
                    {"SOLIDS_ARE_FREE", facts->solids_are_free},
                    {"SOLIDS_STICK", facts->solids_stick},
                    {"SOLIDS_HAVE_MESHES", facts->solids_are_drawn},
                    {"SOLIDS_ARE_THIN", facts->solids_are_thin},
                    {"AGENTS_MEET_SOLIDS", facts->has_solids && !nb_scene_is_fluid(scene)},
                    {"HAS_FORCES", facts->has_forces},
                    {"HAS_DAMPERS", facts->has_dampers},
                    {"HAS_OPENINGS", facts->has_openings},
                    {"HAS_BONDS", facts->shear_speed > 0},
                    {"PARTICLES_SHIFT", plan->setup->shifts},
                    {"SUMS_SCALAR", plan->setup->sums_scalar},
                    {"NEAREST", scene->scale.nearest},
                    {"NEAREST_AND_IN_RANGE", scene->scale.nearest && plan->setup->also_in_range},
                    {"SPLITS_STEPS", plan->batched && nb_setup_may_split_steps(plan->setup)},
                    {"TEAM_ROUNDS", (int)plan->teams.rounds},
                    {"MAY_REMOVE", may_remove}};
    for (size_t k = 0; k < NB_COUNT(switches); k++)
        nb_text_add(source, "#define %s %d\n", switches[k].name, switches[k].value);
}

void nb_passes_source(NbText *source, const NbPassSource *plan, const NbGrid *grid) {
    static const char *const files[] = {"engine/far.cl",        "solids/walls.cl",
                                        "solids/colliders.cl",  "engine/particle.cl",
                                        "engine/list_loads.cl", "engine/pass_support.cl"};
    const NbModel *model = plan->model;
    const NbModelSetup *setup = plan->setup;
    nb_grid_begin_source(source, grid);
    add_model_names(source, setup);
    add_switches(source, plan);
    for (size_t k = 0; k < NB_COUNT(files); k++) nb_add_kernel_file(source, files[k]);
    if (!nb_scene_is_fluid(plan->scene)) nb_add_kernel_file(source, "models/agents/agents.cl");
    if (plan->scene->facts.has_openings) nb_add_kernel_file(source, "models/sph/crossing.cl");
    if (plan->scene->facts.shear_speed > 0) nb_add_kernel_file(source, "models/elastic/bonds.cl");

    add_sum_types(source, &nb_census_pass);
    nb_add_kernel_file(source, "engine/neighbor_count.cl");
    for (const NbPass *pass = setup->passes; pass->name; pass++) add_sum_types(source, pass);
    if (model->load_pass) add_sum_types(source, model->load_pass);
    if (setup->prelude) nb_text_add(source, "%s\n", setup->prelude);
    nb_add_kernel_file(source, model->kernel_file);
    if (model->load_pass) nb_add_kernel_file(source, "solids/visibility.cl");
    if (model->load_pass) nb_add_kernel_file(source, "models/sph/gauges.cl");

    for (const NbPass *const *pass = plan->passes; *pass; pass++) {
        int finds = nb_pass_finds(*pass, plan->scene, false);
        add_kernel(source, plan, *pass, finds);
        if (!plan->batched && finds != NB_FINDS_NEAREST) add_kernel(source, plan, *pass, NB_FINDS_IN_LISTS);
    }
    if (setup->users_rule) nb_text_add(source, NB_FLOAT_CONSTANTS "%s", setup->users_rule);
}

NbStatus nb_passes_build(NbText *source, const NbModelSetup *setup, NbGpu *gpu, NbProgram **program,
                         NbError *error) {
    NbStatus status = nb_program_build(gpu, source, program, error);
    const char *log = status == NB_OK ? NULL : strstr(error->message, NB_BUILD_LOG_HEADING);
    if (!log || !setup->users_rule) return status;
    NbError found = *error;
    bool clashes = strstr(log, "redefinition") || strstr(log, "conflicting types");
    return nb_fail(error, NB_BAD_INPUT, "the rule in model.file does not compile%s:\n%s",
                   clashes ? "; nbsim may already use one of its names, so try another" : "",
                   found.message + (log - error->message) + strlen(NB_BUILD_LOG_HEADING));
}
