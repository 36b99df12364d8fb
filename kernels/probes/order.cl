/* The probes of src/probes/order.c. */

INLINE float3 unit_of(float3 vector) {
    float size = sqrt(dot(vector, vector));
    return size > 0.0f ? vector / size : 0.0f;
}

INLINE long3 in_probe_units(float3 vector) {
    return convert_long3_rte(vector * NB_PROBE_UNIT);
}

SAMPLE(count) {
}

SAMPLE(heading) {
    terms->integers[0] = in_probe_units(unit_of(particle.velocity));
}

/* The place along each axis, as a point on a circle. */
SAMPLE(phase) {
    float3 half_turns = 2.0f * convert_float3(particle.fixed_position) /
                        convert_float3(max(LONG3(particle.space->size), (long3)1));
    terms->integers[0] = in_probe_units(cospi(half_turns));
    terms->integers[1] = in_probe_units(sinpi(half_turns));
}

/* In two parts, so that the sums cannot overflow. */
SAMPLE(offset) {
    terms->integers[0] = particle.fixed_offset >> 30;
    terms->integers[1] = particle.fixed_offset & 0x3fffffff;
}

SAMPLE(spin) {
    float3 arm = convert_float3(particle.fixed_offset) * FLOAT3(particle.space->radii_per_unit);
    terms->integers[0] = in_probe_units(cross(unit_of(arm), unit_of(particle.velocity)));
}

SAMPLE(speed) {
    terms->value[0] = sqrt(dot(particle.velocity, particle.velocity));
}

SAMPLE(field) {
    terms->value[0] = ((const float *)&particle.state)[probe->integer];
}
