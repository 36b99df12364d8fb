/* The lines of a run. */
#pragma once

#include "engine/stages/stepper.h"
#include "solids/lines/line.h"

NbLines *nb_moving_lines(const NbStepper *stepper);
