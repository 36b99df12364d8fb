/* The energy of the surfaces and of the wetted walls, for the energy probe. It has the sums of outline.cl. */

#define COPY_SUM(name) to.name = from.name;

INLINE surface_energy_sums surface_energy_bounds(const Context *context, const Particle *self) {
    outline_sums from = outline_bounds(context, self);
    surface_energy_sums to;
    outline_each_sum(COPY_SUM) return to;
}

INLINE surface_energy_terms surface_energy_pair(const Context *context, const Particle *self,
                                                Neighbor other) {
    outline_terms from = outline_pair(context, self, other);
    surface_energy_terms to;
    outline_each_sum(COPY_SUM) return to;
}

/* In units of the largest tension times a volume, for each radius. A gradient sums to half of the area. */
INLINE void surface_energy_update(const Context *context, Particle *self, surface_energy_sums from) {
    if (self->holder) return;
    outline_sums to;
    outline_each_sum(COPY_SUM);
    Outline outline = outline_of(context, self, to);
    float area = size_of(outline.outward), wetted = context->params.gradient /
                                                    context->space->radii_per_length *
                                                    size_of((float3)(to.wall_x, to.wall_y, to.wall_z));
    float energy = 2.0f * (fabs(outline.tension) * area * ramp(area, FAINT, DISTINCT) -
                           own_tension_row(context, self).y * contact_cosine(to) * wetted);
    add_to_sum(LOAD_TOTALS(context), NB_TOTAL_SURFACE, (long)(energy * NB_PROBE_UNIT));
}
