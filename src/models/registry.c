#include "models/model.h"

#define MODELS(X) X(boids) X(sph) X(vicsek) X(couzin) X(active_brownian) X(custom)

#define DECLARE(name) extern const NbModel nb_##name##_model;
MODELS(DECLARE)

#define LIST(name) &nb_##name##_model.table,
const NbTable *const nb_model_tables[] = {MODELS(LIST) NULL};
