/* Adds each particle's part to every gauge. It needs no search, so it works at any time and changes nothing.
 */

/* Weights add up to one inside the fluid, and pressures are scalars. */

INLINE float probe_weight(const Context *context, float distance, float scalar) {
    return context->params.lattice_weight * KERNEL_WEIGHT(distance, distance * distance) /
           COMPRESSION(context->params, scalar);
}

/* Of a wall particle, as seen from the side of its wall that `away` points to. */
INLINE float probe_wall_weight(const Context *context, float3 offset, float3 away, int tag, float scalar) {
    float weight = probe_weight(context, sqrt(DOT(offset, offset)), scalar);
#if SOLIDS_ARE_THIN
    if (TAG_IS_THIN_WALL(tag)) weight = 0.0f;
    for (int number = 0; number < IMAGES && TAG_IS_THIN_WALL(tag); number++) {
        float3 image = offset - IMAGE_DEPTH(context->params, tag, number, convert_float) * away;
        weight += probe_weight(context, fmin(sqrt(DOT(image, image)), 1.0f), scalar);
    }
#endif
    return weight;
}

/* Spray holds the tension that its scattering left in it. Air reaches a sensor there, as it does a wall, so
 * it feels no more than half a spacing's head of that. */
INLINE float sensed(const Context *context, const Particle *self) {
    Params p = context->params;
    const global ParticleState *state = context->arrays.state + self->index;
    if (state->strain.w == 0.0f || is_never_inside(context, self)) return self->scalar;
    float ambient = AMBIENT_AT(context, self->index) - ADHESION(p);
    return fmax(self->scalar, ambient + fmin(state->held.w * (self->scalar - ambient),
                                             -0.5f * p.pitch * p.hydrostatic_size));
}

INLINE float probe_pressure(const Context *context, float3 offset, int tag, float scalar, float3 frame) {
    float3 slope = hydrostatic_slope(context, frame);
    return scalar -
           COMPRESSION(context->params, scalar) * own_mass_ratio(context->params, tag) * DOT(slope, offset);
}

INLINE float3 probe_up(const Context *context) {
    float3 gravity = VECTOR(context->params, gravity);
    return -gravity / (sqrt(DOT(gravity, gravity)) + 1e-30f);
}

#if !HEAT
#define relative_temperature(context, state) NAN
#endif

#define IN_UNITS(value) (long)((value) * (float)NB_PROBE_UNIT)

/* What a probe needs to tell whether it sees a particle. */
typedef struct {
    const global NbViewpoint *viewpoints;
    float margin;
    long3 position;
    bool is_exempt; /* a wall's particles, and those behind an opening, are inside solids */
} Visibility;

/* `offset` is from the probe's point or bin to the particle. */
INLINE bool sees(const Context *context, const Visibility *visibility, uint viewpoint, float3 offset) {
    const global NbViewpoint *from = &visibility->viewpoints[viewpoint];
    float3 way = offset - FLOAT3(from->shift);
    if (visibility->is_exempt || sqrt(DOT(way, way)) < from->clear) return true;
    long3 start = visibility->position - convert_long3(way * FLOAT3(context->space->units_per_radius));
    return !is_hidden(context->space, WALLS(context), visibility->margin, start, way);
}

INLINE void add_to_point(const Context *context, const global NbDeviceGauge *probe, float3 offset,
                         const Particle *self, bool solid, global uint *sums) {
    int tag = self->low.w;
    float weight =
        probe_weight(context, sqrt(DOT(offset, offset)), self->scalar) * TAG_VOLUME(tag, convert_float);
    uint first = probe->first_sum;
    if (!solid && IS_GAS(tag)) {
        weight /= 1.0f + GAS_STRAIN_AT(context, self->index);
        float pressure = probe_pressure(context, offset, tag, self->scalar, FLOAT3(probe->acceleration));
        add_to_sum(sums, first + NB_POINT_GAS, IN_UNITS(weight) << 16);
        add_to_sum(sums, first + NB_POINT_GAS_PRESSURE, (long)((float)(IN_UNITS(weight) << 16) * pressure));
    } else if (!solid) {
        add_to_sum(sums, first + NB_POINT_FLUID, IN_UNITS(weight) << 16);
        float cover = first_lane(COVER_OF((real)context->arrays.state[self->index].strain.w));
        add_to_sum(sums, first + NB_POINT_BARE, IN_UNITS(weight * (1.0f - cover)) << 16);
        float pressure =
            probe_pressure(context, offset, tag, sensed(context, self), FLOAT3(probe->acceleration));
        add_to_sum(sums, first + NB_POINT_PRESSURE, (long)((float)(IN_UNITS(weight) << 16) * pressure));
    }
    float temperature = relative_temperature(context, context->arrays.state + self->index);
    if (!isnan(temperature)) {
        add_to_sum(sums, first + NB_POINT_THERMAL, IN_UNITS(weight) << 16);
        add_to_sum(sums, first + NB_POINT_TEMPERATURE, (long)((float)(IN_UNITS(weight) << 16) * temperature));
    }
    /* A sticky wall's particles carry the fluid's velocity on through it. */
    if (solid && !TAG_STICKS(tag)) return;
    float3 velocity = self->velocity / (context->peak[NB_PEAK_SPEED] + context->solids.top_speed + 1e-30f) *
                      (float)IN_UNITS(weight);
    add_to_sum(sums, first + NB_POINT_MOVERS, IN_UNITS(weight));
    add_to_sum(sums, first + NB_POINT_VELOCITY, (long)velocity.x);
    add_to_sum(sums, first + NB_POINT_VELOCITY + 1, (long)velocity.y);
    add_to_sum(sums, first + NB_POINT_VELOCITY + 2, (long)velocity.z);
}

INLINE void add_to_bin(const Context *context, const global NbDeviceGauge *probe,
                       const Visibility *visibility, uint bin, float3 offset, int tag, float scalar,
                       bool solid, global uint *sums) {
    float distance = sqrt(DOT(offset, offset));
    if (distance >= 1.0f || (!solid && IS_GAS(tag)) ||
        !sees(context, visibility, probe->first_viewpoint + bin, offset))
        return;
    float3 away = FLOAT3(visibility->viewpoints[probe->first_viewpoint + bin].away);
    float weight = solid ? probe_wall_weight(context, offset, away, tag, scalar)
                         : probe_weight(context, distance, scalar);
    add_to_sum(sums, probe->first_sum + 2 * bin + solid, IN_UNITS(weight * TAG_VOLUME(tag, convert_float)));
}

INLINE void add_to_column(const Context *context, const global NbDeviceGauge *probe,
                          const Visibility *visibility, float3 across, float height, int tag, float scalar,
                          bool solid, global uint *sums) {
    int last = (int)fmin((height + 1.0f) / probe->bin_size, (float)probe->bins - 1.0f);
    for (int bin = (int)clamp((height - 1.0f) / probe->bin_size, 0.0f, 1e9f); bin <= last; bin++) {
        float along = height - bin * probe->bin_size;
        float3 offset = DIMENSIONS == 3 ? (float3)(across.xy, along) : (float3)(across.x, along, 0.0f);
        add_to_bin(context, probe, visibility, bin, offset, tag, scalar, solid, sums);
    }
}

/* A bin that is far away rules out the next ones. */
INLINE void add_to_wire(const Context *context, const global NbDeviceGauge *probe,
                        const Visibility *visibility, int tag, float scalar, bool solid, global uint *sums) {
    float3 arm = arm_from(context->space, LONG3(probe->at), visibility->position);
    if (any(fabs(arm) > FLOAT3(probe->wire_reach))) return;
    for (uint bin = 0; bin < probe->bins; bin++) {
        float3 offset = arm - FLOAT3(visibility->viewpoints[probe->first_viewpoint + bin].place);
        add_to_bin(context, probe, visibility, bin, offset, tag, scalar, solid, sums);
        bin += (uint)fmax((sqrt(DOT(offset, offset)) - 1.0f) / probe->bin_size, 0.0f);
    }
}

GROUP_KERNEL void read_gauges(NbRange range, CONTEXT_ARGUMENTS, uint set, uint adds_totals, uint first_total,
                              const global NbDeviceGauge *restrict probes, uint probe_count,
                              global uint *sums, const global NbViewpoint *restrict viewpoints,
                              float margin) {
    const Context context = CONTEXT(step.peak, 0);
    long totals[NB_TOTAL_SUMS] = {0};
    FOR_MY_STRETCH (i, range) {
        if (high[i].w & NB_REMOVED || IS_GHOST(high[i].w)) continue;
        int tag = low[i].w;
        long3 position = position_join(low[i], high[i]);
        Visibility visibility = {viewpoints, margin, position, set == NB_SOLID || STANDING(high[i].w)};
        for (const global NbDeviceGauge *probe = probes; probe < probes + probe_count; probe++) {
            if (HAS_WIRES && probe->wire_reach[0] > 0.0f) {
                add_to_wire(&context, probe, &visibility, tag, velocity[i].w, set == NB_SOLID, sums);
                continue;
            }
            /* The low word of x rules out nearly all. */
            if (fabs((float)as_int(as_uint(low[i].x) - (uint)probe->at[0])) > space.units_per_radius[0])
                continue;
            float3 offset = arm_from(&space, LONG3(probe->at), position);
            float across_squared = offset.x * offset.x + IN_3D(offset.y * offset.y);
            if (probe->is_point && DOT(offset, offset) < 1.0f) {
                if (!sees(&context, &visibility, probe->first_viewpoint, offset)) continue;
                Particle self = particle_load(i, low[i], velocity[i]);
                add_to_point(&context, probe, offset, &self, set == NB_SOLID, sums);
            } else if (probe->bins && across_squared < 1.0f) {
                float height = DIMENSIONS == 3 ? position.z * space.radii_per_unit[2]
                                               : position.y * space.radii_per_unit[1];
                add_to_column(&context, probe, &visibility, offset, height, tag, velocity[i].w,
                              set == NB_SOLID, sums);
            }
        }
        if (!adds_totals || STANDING(high[i].w)) continue;
        float mass_ratio = own_mass_ratio(params, tag),
              strain = velocity[i].w / (step.peak[NB_PEAK_SCALAR] + 1e-30f);
        float3 speed = velocity[i].xyz / (step.peak[NB_PEAK_SPEED] + 1e-30f);
        float3 place = convert_float3(position) * FLOAT3(space.radii_per_unit), up = probe_up(&context);
        totals[NB_TOTAL_MASS] += IN_UNITS(mass_ratio);
        totals[NB_TOTAL_KINETIC] += IN_UNITS(mass_ratio * DOT(speed, speed));
        totals[NB_TOTAL_HEIGHT] += IN_UNITS(mass_ratio * DOT(place, up) / NB_PROBE_HEIGHT_UNIT);
        totals[NB_TOTAL_ELASTIC] += IN_UNITS(IS_GAS(tag) ? 0.0f : params.softness * strain * strain);
#if GASES
        if (IS_GAS(tag))
            totals[NB_TOTAL_GAS] += IN_UNITS(gas_energy(params, velocity[i].w, STATE_ARRAY[i].gas_strain) /
                                             (step.peak[NB_PEAK_SCALAR] + 1e-30f));
#endif
    }
    for (uint k = 0; k < NB_TOTAL_SUMS; k++) add_to_sum(sums, first_total + k, totals[k]);
}
