/* The probes that search at any distance, when ranks share a run. The particles are copied to the first
 * rank's device, which alone gets the values. */
#pragma once

#include "probes/observer.h"

/* Starts as {0}. */
typedef struct {
    NbStore store;
    NbObservedRun observed;
    NbObserver observer;
    NbWindow window;
} NbAssembly;

/* `own` is the observer of this rank's particles. */
NbStatus nb_assembly_call(NbAssembly *assembly, const NbObserver *own, NbError *error);

/* After a call. */
NbStatus nb_assembly_read(NbAssembly *assembly, size_t probe, double *values, NbError *error);
void nb_assembly_destroy(NbAssembly *assembly);
