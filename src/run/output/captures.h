/* captures.csv: who caught whom, when and where. */
#pragma once

#include "engine/stages/step.h"
#include "io/tables/rows.h"

#define NB_CAPTURES_FILE "captures.csv"

const char *nb_captures_header(int dimensions);

/* Adds those of the last step, by the prey's id, if the file is open. */
NbStatus nb_captures_log(NbRowFile *file, const NbStepper *stepper, double time, NbError *error);
