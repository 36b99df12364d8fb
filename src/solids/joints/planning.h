/* Joints: their keys, and where they sit on their solids. */
#pragma once

#include "solids/joints/joint.h"

extern const NbTable nb_joint_table;

void nb_joints_plan(NbScene *scene, NbProblems *problems);

/* After the free solids have their masses. */
NbStatus nb_joints_place(NbScene *scene, NbError *error);
