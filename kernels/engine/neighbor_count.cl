/* The rule behind the `neighbors` output field. */

INLINE census_sums census_bounds(const Context *context, const Particle *self) {
    return (census_sums){.neighbors = 1.0f};
}

INLINE census_terms census_pair(const Context *context, const Particle *self, Neighbor other) {
    return (census_terms){.neighbors = 1.0f};
}

INLINE void census_update(const Context *context, Particle *self, census_sums sums) {
    self->scalar = sums.neighbors;
}
