/* The models, modules, probes and optional fields that nbsim has. registry.c lists them. */
#pragma once

#include "scene/module.h"

/* The variants of the keys "model" and "probes", and the choices of output.fields. Each ends with NULL. */
extern const NbTable *const nb_model_tables[];
extern const NbTable *const nb_probe_tables[];
extern const char *const nb_output_field_names[];

static inline const NbModel *nb_model_of(const NbVariant *variant) {
    return (const NbModel *)nb_model_tables[variant->kind];
}

/* Gives a scene the modules of its model, and those of the fields that have their bits set. */
void nb_registry_add_modules(NbScene *scene, unsigned output_fields, NbProblems *problems);
