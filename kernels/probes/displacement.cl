/* The probes of src/probes/displacement.c, and their marks, which start at the word `probe->integer`.
 *
 * The state is of floats, so a mark holds the travel rounded, then a 1, and then what the rounding lost. */

#if STATE_WORDS
/* Every species gets it, since a particle may change its own. One that an opening holds loses it. */
GROUP_KERNEL void set_mark(PROBE_ARGUMENTS, global float *state, const global long4 *travel) {
    TAKE_MEMBER
    FOR_MY_SHARE (i, range, launch.share) {
        if (i - probe->among.first >= probe->among.count) continue;
        global float *mark = state + (size_t)i * STATE_WORDS + probe->integer;
        float3 rounded = convert_float3(travel[i].xyz);
        vstore4((float4)(rounded, STANDING(high[i].w) ? 0.0f : 1.0f), 0, mark);
        vstore4((float4)(convert_float3(travel[i].xyz - convert_long3(rounded)), 0.0f), 1, mark);
    }
}
#endif

/* The first integer counts the particles that were there at both times. Ids tell who was at the start. */
SAMPLE(displacement) {
    long since = probe->integers[0];
    long3 moved = since == NB_SINCE_NOW ? (long3)0 : particle.travel;
    if (since == NB_SINCE_START && particle.id >= (ulong)probe->integers[1]) return;
    if (STATE_WORDS && since == NB_SINCE_MARK) {
        const float *mark = (const float *)&particle.state + probe->integer;
        if (mark[3] == 0.0f) return;
        moved -= convert_long3(vload3(0, mark)) + convert_long3(vload3(0, mark + 4));
    }
    terms->integers[0].x = 1;
    terms->value[0] = squared_radii(particle.space, moved);
    terms->value[1] = sqrt(terms->value[0]);
}
