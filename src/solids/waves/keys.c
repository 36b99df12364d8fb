#include "solids/waves/keys.h"

#include "solids/waves/stroke.h"

#include <math.h>

#define LEAST_CREST 1e-12 /* m */

static const char *conflict_of(const NbWaveKeys *keys, bool is_flap) {
    bool is_solitary = keys->spectrum == NB_SOLITARY_WAVE, is_group = keys->spectrum == NB_FOCUSED_GROUP;
    if (is_solitary || is_group ? keys->height < LEAST_CREST : keys->height == 0 && !keys->absorb)
        return "height is 0, which makes no waves. Give one; or, for a paddle that only absorbs, "
               "\"absorb\": true and the period of the waves that will come";
    if (is_solitary && is_flap)
        return "spectrum is \"solitary\", which moves the water's whole depth; make the type \"piston\"";
    if (is_solitary && !isnan(keys->period))
        return "period is given, but a solitary wave's length follows from its height; remove it";
    if (!is_solitary && isnan(keys->period)) return "period is required: that of the waves, in s";
    if (!isnan(keys->gamma) && keys->spectrum != NB_JONSWAP && !is_group)
        return "gamma needs \"spectrum\": \"jonswap\" or \"focused\"";
    if (is_group && !keys->focus.components)
        return "focus is required: where the group has its crest, without the last axis";
    if (!is_group && keys->focus.components) return "focus needs \"spectrum\": \"focused\"";
    if (!is_group && !isnan(keys->focus_time)) return "focus_time needs \"spectrum\": \"focused\"";
    return NULL;
}

NbStatus nb_wave_keys_check(const NbWaveKeys *keys, bool is_flap, NbError *error) {
    const char *conflict = conflict_of(keys, is_flap);
    return conflict ? nb_fail(error, NB_BAD_INPUT, "%s", conflict) : NB_OK;
}
