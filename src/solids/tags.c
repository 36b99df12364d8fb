#include "solids/tags.h"

#include "solids/abi.h"

#include <string.h>

static uint32_t top_of_tag(const NbPoint *point) {
    uint32_t bits = point->thin_bits;
    if (point->is_by_thin_wall) return NB_TAG_BY_THIN_WALL | bits << NB_TAG_SHORTFALL_SHIFT;
    if (!point->is_thin_wall)
        return (uint32_t)lrintf(point->shortfall * NB_TAG_WHOLE) << NB_TAG_SHORTFALL_SHIFT;
    uint32_t area = (uint32_t)lrintf((1 - point->shortfall) * NB_TAG_WHOLE_AREA);
    return 1U << 31 | (point->is_edge ? NB_TAG_BY_EDGE : 0U) |
           (bits << NB_TAG_AREA_BITS | area) << NB_TAG_SHORTFALL_SHIFT;
}

NbParticle nb_point_particle(const NbPoint *point) {
    NbParticle particle = {.scalar = isnan(point->scalar) ? 0 : point->scalar,
                           .tag = top_of_tag(point) |
                                  (uint32_t)(point->material << NB_TAG_MATERIAL_SHIFT | point->species),
                           .holder = point->holder};
    memcpy(particle.position, point->position, sizeof particle.position);
    memcpy(particle.velocity, point->velocity, sizeof particle.velocity);
    return particle;
}

NbParticle nb_points_particle_at(const void *points, size_t index) {
    return nb_point_particle(&((const NbPoints *)points)->items[index]);
}

float nb_tag_volume(int32_t tag) {
    int32_t bits = tag >> NB_TAG_SHORTFALL_SHIFT;
    return tag < 0 ? (float)(bits & NB_TAG_WHOLE_AREA) / NB_TAG_WHOLE_AREA : 1 - (float)bits / NB_TAG_WHOLE;
}
