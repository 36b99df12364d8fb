/* The keys of a wave maker. */
#pragma once

#include "base/error.h"
#include "base/keys.h"

typedef struct {
    double height, period, gamma, ramp, depth, focus_time;
    int spectrum;
    int64_t order;
    bool absorb;
    NbVector direction, focus;
} NbWaveKeys;

// clang-format off
#define NB_WAVE_KEY(Struct, member, kind) \
    .name = #member, .offset = offsetof(Struct, waves.member), .type = NB_KEY_##kind

/* For a struct that has them as `waves`. */
#define NB_WAVE_KEYS(Struct) \
    {NB_WAVE_KEY(Struct, height, NUMBER), .required = true, NB_NOT_NEGATIVE, .unit = "m", \
     .help = "from trough to crest; of a random sea, the significant height; of a group or a solitary wave, " \
             "the crest's"}, \
    {NB_WAVE_KEY(Struct, period, NUMBER), .min = 1e-6, .max = 1e9, .unit = "s", \
     .help = "of the waves, or of their spectrum's peak; only a solitary wave has none"}, \
    {NB_WAVE_KEY(Struct, spectrum, CHOICE), .preset = "\"regular\"", \
     .choices = NB_NAMES("regular", "jonswap", "focused", "solitary"), \
     .help = "one period, a random sea, a focused group, or a single crest"}, \
    {NB_WAVE_KEY(Struct, gamma, NUMBER), .min = 1, .max = 20, \
     .help = "how sharp the spectrum's peak is; by default 3.3"}, \
    {NB_WAVE_KEY(Struct, focus, PLAN), NB_ANY_SIGN, \
     .help = "where a group has its crest, without the last axis"}, \
    {NB_WAVE_KEY(Struct, focus_time, NUMBER), NB_POSITIVE, .unit = "s", \
     .help = "when it has; by default as soon as all its waves can be there"}, \
    {NB_WAVE_KEY(Struct, order, INTEGER), .preset = "2", .min = 1, .max = 2, \
     .help = "of the theory that gives the stroke"}, \
    {NB_WAVE_KEY(Struct, absorb, FLAG), .preset = "false", .help = "it also absorbs the waves that come back"}, \
    {NB_WAVE_KEY(Struct, ramp, NUMBER), NB_NOT_NEGATIVE, .unit = "s", \
     .help = "the time that it takes to start and to stop; by default two periods, but none for a group or a " \
             "solitary wave"}, \
    {NB_WAVE_KEY(Struct, depth, NUMBER), .min = 1e-9, .max = 1e9, .unit = "m", \
     .help = "by default that of the water in front of it"}, \
    {NB_WAVE_KEY(Struct, direction, VECTOR), NB_ANY_SIGN, .help = "of the waves; by default toward the water"}
// clang-format on

/* Against each other. A message starts with the key at fault. */
NbStatus nb_wave_keys_check(const NbWaveKeys *keys, bool is_flap, NbError *error);
