/* Takes a scene's modules through the phases of set-up. */
#pragma once

#include "scene/module.h"

/* Adds the module if the scene's model has it; else the module may refuse its keys. */
void nb_scene_offer_module(NbScene *scene, const NbModule *module, NbProblems *problems);

void nb_scene_plan(NbScene *scene, NbProblems *problems);
NbStatus nb_scene_fill(NbScene *scene, NbError *error);
NbStatus nb_scene_check_end(NbScene *scene, double end, NbError *error);
void nb_scene_free(NbScene *scene);
