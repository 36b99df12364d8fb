/* Reading and writing a run's particles between steps. */
#pragma once

#include "run/simulation/run.h"

/* Before a step. */
void nb_live_forget(NbLive *live);
void nb_live_destroy(NbLive *live);
