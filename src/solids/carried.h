/* Solids that go on from where a snapshot left them. One is known by how it was drawn. */
#pragma once

#include "solids/solid.h"

/* Gives the solids their poses from the snapshots; and, once the wave makers are fitted, their clocks. */
void nb_carried_plan(NbScene *scene);
NbStatus nb_carried_motions_continue(NbScene *scene, NbError *error);

NbStartMotion nb_solid_start_motion(const NbSolid *solid);
