/* The rule behind the `neighbors` output field. */

INLINE neighbor_count_sums neighbor_count_bounds(const Context *context, const Particle *self) {
    return (neighbor_count_sums){.neighbors = 1.0f};
}

INLINE neighbor_count_terms neighbor_count_pair(const Context *context, const Particle *self,
                                                Neighbor other) {
    return (neighbor_count_terms){.neighbors = 1.0f};
}

INLINE void neighbor_count_update(const Context *context, Particle *self, neighbor_count_sums sums) {
    self->derived.neighbors = (int)sums.neighbors;
}
