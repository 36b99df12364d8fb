#include "io/tiff/samples.h"

#include <math.h>
#include <string.h>
#include <tiff.h>

bool nb_sample_type_is_known(NbSampleType type) {
    bool is_word = type.bits == 16 || type.bits == 32 || type.bits == 64;
    if (type.format == SAMPLEFORMAT_IEEEFP) return is_word;
    bool is_packed = type.bits % 8 != 0 && type.bits < 32;
    return (type.format == SAMPLEFORMAT_UINT || type.format == SAMPLEFORMAT_INT) &&
           (is_word || is_packed || type.bits == 8);
}

typedef union {
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
} Word;

/* libtiff puts whole words in this machine's order. Other widths are packed from the highest bit. */
static uint64_t bits_at(const uint8_t *row, size_t index, size_t bits) {
    Word word = {.u64 = 0};
    switch (bits) {
    case 8: return row[index];
    case 16: memcpy(&word, row + 2 * index, 2); return word.u16;
    case 32: memcpy(&word, row + 4 * index, 4); return word.u32;
    case 64: memcpy(&word, row + 8 * index, 8); return word.u64;
    default: break;
    }
    for (size_t at = index * bits; at < (index + 1) * bits; at++)
        word.u64 = word.u64 << 1 | (uint64_t)(row[at / 8] >> (7 - at % 8) & 1);
    return word.u64;
}

static double half_precision(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31);
    double fraction = (double)(bits & 1023),
           size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 31) return NAN;
    return bits >> 15 ? -size : size;
}

double nb_sample_at(NbSampleType type, const uint8_t *row, size_t index) {
    uint64_t bits = bits_at(row, index, type.bits), sign = (uint64_t)1 << (type.bits - 1);
    if (type.format == SAMPLEFORMAT_UINT) return (double)bits;
    if (type.format == SAMPLEFORMAT_INT) return (double)(int64_t)((bits ^ sign) - sign);
    if (type.bits == 16) return half_precision(bits);
    return type.bits == 32 ? (Word){.u32 = (uint32_t)bits}.f32 : (Word){.u64 = bits}.f64;
}
