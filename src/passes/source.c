#include "passes/source.h"

#include "base/embedded.h"

#include <stdio.h>

const NbPass nb_census_pass = {"census", NB_NAMES("neighbors"), NB_MOBILE, NB_ALL_SETS, NB_WRITES_COUNT};

NbShortText nb_pass_kernel_name(const NbPass *pass, bool walks) {
    NbShortText name;
    snprintf(name.text, sizeof name.text, "%s_%s", pass->name, walks ? "walking" : "listed");
    return name;
}

static void add_model_names(NbText *source, const NbModel *model, const NbModelSetup *setup) {
    nb_text_add(source, "typedef struct {\n");
    for (size_t k = 0; k < setup->param_count; k++)
        nb_text_add(source, "    float %s;\n", setup->param_names[k]);
    nb_text_add(source, "} Params;\n");
    for (size_t k = 0; k < setup->switch_count; k++)
        nb_text_add(source, "#define %s %d\n", setup->switch_names[k], setup->switches[k]);
    for (int k = 0; model->faults[k].name; k++) {
        nb_text_add(source, "#define FAULT_%s %d\n", model->faults[k].name, NB_FIRST_MODEL_FAULT + k);
    }
}

static void add_sum_types(NbText *source, const NbPass *pass) {
    nb_text_add(source, "#define %s_each_sum(X)", pass->name);
    for (const char *const *sum = pass->sums; *sum; sum++) nb_text_add(source, " X(%s)", *sum);
    nb_text_add(source, "\ntypedef struct { %s_each_sum(SUM_AS_FLOAT) } %s_sums;\n", pass->name, pass->name);
    nb_text_add(source, "typedef struct { %s_each_sum(SUM_AS_REAL) } %s_terms;\n", pass->name, pass->name);
}

static void add_kernel(NbText *source, const NbPass *pass, bool walks) {
    NbShortText name = nb_pass_kernel_name(pass, walks);
    nb_text_add(source,
                "#define RULE(part) %s_##part\n#define PASS_SUMS %s_each_sum\n"
                "#define PASS_KERNEL %s\n#define PASS_ADD %s_add\n"
                "#define PASS_WITH %uU\n#define PASS_WRITES %d\n#define PASS_WALKS %d\n",
                pass->name, pass->name, name.text, name.text, pass->with, pass->writes, walks);
    nb_add_kernel_file(source, "engine/pass.cl");
}

void nb_passes_source(NbText *source, const NbModel *model, const NbModelSetup *setup,
                      const NbSceneFacts *facts, const NbPass *const *passes, const NbGrid *grid) {
    nb_grid_begin_source(source, grid);
    add_model_names(source, model, setup);
    nb_text_add(source,
                "#define SOLIDS_MOVE %d\n#define SOLIDS_STICK %d\n#define SOLIDS_ARE_DRAWN %d\n#define "
                "HAS_FORCES %d\n#define PARTICLES_SHIFT %d\n",
                facts->solids_move, facts->solids_stick, facts->solids_are_drawn, facts->has_forces,
                setup->shifts);
    nb_text_add(source, "#define SUMS_SCALAR %d\n", setup->sums_scalar);
    nb_add_kernel_file(source, "engine/walls.cl");
    nb_add_kernel_file(source, "engine/guard.cl");
    nb_add_kernel_file(source, "engine/particle.cl");
    nb_add_kernel_file(source, "engine/pass_support.cl");

    add_sum_types(source, &nb_census_pass);
    nb_add_kernel_file(source, "engine/census.cl");
    for (const NbPass *pass = model->passes; pass->name; pass++) add_sum_types(source, pass);
    if (model->load_pass) add_sum_types(source, model->load_pass);
    nb_add_kernel_file(source, model->kernel_file);
    if (model->load_pass) nb_add_kernel_file(source, "engine/probes.cl");

    for (; *passes; passes++) {
        add_kernel(source, *passes, false);
        add_kernel(source, *passes, true);
    }
}
