/* The keys of an item of "particles". */
#pragma once

#include "base/keys.h"

extern const NbTable nb_group_table;
