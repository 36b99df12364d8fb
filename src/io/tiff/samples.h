/* The numbers in a decoded row of a TIFF image. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint16_t format, bits; /* as in the tags SampleFormat and BitsPerSample */
} NbSampleType;

bool nb_sample_type_is_known(NbSampleType type);
double nb_sample_at(NbSampleType type, const uint8_t *row, size_t index);
