/* Refusing a device whose driver compiles the search wrongly. */
#pragma once

#include "engine/device/gpu.h"

/* Comes before any search. Unless the device is trusted already, searches two small point sets on it, and
 * trusts it if the results are right. */
NbStatus nb_self_check(NbGpu *gpu, NbError *error);
