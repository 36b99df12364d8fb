#include "solids/slabs.h"

#include <string.h>

/* In slabs: the device finds its place in floats. */
#define ROUNDING 1e-3

enum { STARTS, ENDS };

NbStatus nb_slabs_create(NbSlabs *slabs, const NbSpace *space, size_t count, NbArena *arena, NbError *error) {
    *slabs = (NbSlabs){space, count, (count + 31) / 32};
    slabs->sets = nb_arena_allocate(arena, 1, nb_slabs_bytes(slabs));
    slabs->spans = nb_arena_allocate(arena, count, sizeof *slabs->spans);
    if (!slabs->sets || !slabs->spans) return nb_fail_memory(error);
    memset(slabs->spans, NB_SLABS, count * sizeof *slabs->spans);
    return NB_OK;
}

size_t nb_slabs_bytes(const NbSlabs *slabs) {
    return (size_t)slabs->space->dimensions * 2 * NB_SLABS * slabs->words * sizeof *slabs->sets;
}

static uint32_t *set_at(const NbSlabs *slabs, int axis, int side, int slab) {
    return slabs->sets + (size_t)((2 * axis + side) * NB_SLABS + slab) * slabs->words;
}

/* The outer slabs go on without end. What crosses a periodic face is in all. */
static void find_span(const NbSpace *space, const NbBox *box, int axis, uint8_t span[2]) {
    double scale = NB_SLABS / nb_space_side(space, axis), origin = space->box.min[axis];
    double first = (box->min[axis] - origin) * scale - ROUNDING,
           last = (box->max[axis] - origin) * scale + ROUNDING;
    if (nb_space_periodic(space, axis)) {
        double laps = NB_SLABS * floor(first / NB_SLABS);
        bool crosses = !(last - laps < NB_SLABS);
        first = crosses ? 0 : first - laps;
        last = crosses ? NB_SLABS : last - laps;
    }
    span[STARTS] = first > 0 ? (uint8_t)(first < NB_SLABS ? first : NB_SLABS - 1) : 0;
    span[ENDS] = last < NB_SLABS ? (uint8_t)(last > 0 ? last : 0) : NB_SLABS - 1;
}

static void fill_axis(NbSlabs *slabs, int axis) {
    for (size_t k = 0; k < slabs->count; k++) {
        for (int side = STARTS; side <= ENDS; side++)
            set_at(slabs, axis, side, slabs->spans[k][axis][side])[k / 32] |= 1U << k % 32;
    }
    uint32_t *starts = set_at(slabs, axis, STARTS, 0), *ends = set_at(slabs, axis, ENDS, 0);
    for (size_t k = 0, rest = (NB_SLABS - 1) * slabs->words; k < rest; k++) {
        starts[k + slabs->words] |= starts[k];
        ends[rest - 1 - k] |= ends[rest - 1 - k + slabs->words];
    }
}

bool nb_slabs_fill(NbSlabs *slabs, const NbBox *boxes) {
    bool changed = false;
    for (size_t k = 0; k < slabs->count; k++) {
        for (int axis = 0; axis < slabs->space->dimensions; axis++) {
            uint8_t span[2];
            find_span(slabs->space, &boxes[k], axis, span);
            changed |= memcmp(span, slabs->spans[k][axis], sizeof span) != 0;
            memcpy(slabs->spans[k][axis], span, sizeof span);
        }
    }
    if (changed) memset(slabs->sets, 0, nb_slabs_bytes(slabs));
    for (int axis = 0; changed && axis < slabs->space->dimensions; axis++) fill_axis(slabs, axis);
    return changed;
}

size_t nb_slabs_find(const NbSlabs *slabs, const NbBox *box, size_t *found) {
    uint8_t spans[3][2];
    for (int axis = 0; axis < slabs->space->dimensions; axis++)
        find_span(slabs->space, box, axis, spans[axis]);
    size_t count = 0;
    for (size_t word = 0; word < slabs->words; word++) {
        uint32_t bits = UINT32_MAX;
        for (int axis = 0; axis < slabs->space->dimensions; axis++)
            bits &= set_at(slabs, axis, STARTS, spans[axis][ENDS])[word] &
                    set_at(slabs, axis, ENDS, spans[axis][STARTS])[word];
        for (size_t k = 32 * word; bits; k++, bits >>= 1) {
            if (bits & 1) found[count++] = k;
        }
    }
    return count;
}
