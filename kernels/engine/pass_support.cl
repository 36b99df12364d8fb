/* The parts of a pass that do not depend on its rule: loading neighbors, storing, reporting. */

INLINE void choose(Choice *choice, const global ulong *id, float rank, uint j) {
    if (rank < choice->rank || (rank == choice->rank && rank < INFINITY && id[j] < id[choice->index]))
        *choice = (Choice){rank, j};
}

#if VECTOR_LOOPS

#define RECORD_INDEX as_lanes

typedef struct {
    unsigned_lanes x, y, z, w;
} Columns;

/* A record of four words from each lane becomes four vectors. This beats the CPUs' gather instructions. */
#if LANES == 16
INLINE Columns gather(const global uint4 *records, uint16 j) {
    uint16 a = (uint16)(records[j.s0], records[j.s1], records[j.s2], records[j.s3]);
    uint16 b = (uint16)(records[j.s4], records[j.s5], records[j.s6], records[j.s7]);
    uint16 c = (uint16)(records[j.s8], records[j.s9], records[j.sa], records[j.sb]);
    uint16 d = (uint16)(records[j.sc], records[j.sd], records[j.se], records[j.sf]);
    return (Columns){
        (uint16)(a.s048c, b.s048c, c.s048c, d.s048c), (uint16)(a.s159d, b.s159d, c.s159d, d.s159d),
        (uint16)(a.s26ae, b.s26ae, c.s26ae, d.s26ae), (uint16)(a.s37bf, b.s37bf, c.s37bf, d.s37bf)};
}
#else
INLINE Columns gather(const global uint4 *records, uint8 j) {
    uint16 ab = (uint16)(records[j.s0], records[j.s4], records[j.s1], records[j.s5]);
    uint16 cd = (uint16)(records[j.s2], records[j.s6], records[j.s3], records[j.s7]);
    uint16 xy = (uint16)(ab.s08194c5d, cd.s08194c5d), zw = (uint16)(ab.s2a3b6e7f, cd.s2a3b6e7f);
    return (Columns){xy.s018945cd, xy.s23ab67ef, zw.s018945cd, zw.s23ab67ef};
}
#endif

INLINE Neighbor neighbor_load(const NbDeviceSpace *space, NeighborArrays arrays, int3 center,
                              NeighborIndex j) {
    Columns low = gather((const global uint4 *)arrays.low, j);
    Columns motion = gather((const global uint4 *)arrays.velocity, j);
    Neighbor other;
    other.velocity = (real3){as_real(motion.x), as_real(motion.y), as_real(motion.z)};
    other.scalar = as_real(motion.w);
    other.offset = (real3){offsets_along(space, 0, center.x, low.x), offsets_along(space, 1, center.y, low.y),
                           IN_3D(offsets_along(space, 2, center.z, low.z))};
    other.distance_squared = DOT(other.offset, other.offset);
    other.tag = as_lanes(low.w);
    other.index = j;
    return other;
}

INLINE real4 table_rows(const global float4 *rows, lanes index) {
    Columns columns = gather((const global uint4 *)rows, as_unsigned_lanes(index));
    return (real4){as_real(columns.x), as_real(columns.y), as_real(columns.z), as_real(columns.w)};
}

INLINE real state_word_of(const Context *context, NeighborIndex j, int word) {
    real values;
#pragma unroll
    for (int lane = 0; lane < LANES; lane++)
        ((float *)&values)[lane] =
            ((const global float *)&context->arrays.state[((const uint *)&j)[lane]])[word];
    return values;
}

INLINE lanes is_present(NeighborArrays arrays, NeighborIndex j) {
    return gather((const global uint4 *)arrays.high, j).w == 0;
}

INLINE void measure_in_full(const Context *context, const Particle *self, Neighbor *other) {
    uint indices[LANES];
    float x[LANES], y[LANES], z[LANES];
    store_lanes(other->index, indices);
    for (int lane = 0; lane < LANES; lane++) {
        float3 offset = offset_to(context, self, indices[lane]);
        x[lane] = offset.x;
        y[lane] = offset.y;
        z[lane] = offset.z;
    }
    other->offset = (real3){load_lanes(x), load_lanes(y), load_lanes(z)};
    other->distance_squared = DOT(other->offset, other->offset);
}

INLINE void choose_among(Choice *choice, const global ulong *id, real rank, NeighborIndex j) {
    if (!lane_bits((rank <= choice->rank) & (rank < INFINITY))) return;
    float ranks[LANES];
    uint indices[LANES];
    store_lanes(rank, ranks);
    store_lanes(j, indices);
    for (int lane = 0; lane < LANES; lane++) choose(choice, id, ranks[lane], indices[lane]);
}

#else

INLINE Neighbor neighbor_load(const NbDeviceSpace *space, NeighborArrays arrays, int3 center, uint j) {
    int4 low = arrays.low[j];
    float3 offset = offset_between(space, center, low.xyz);
    float4 velocity = arrays.velocity[j];
    return (Neighbor){{offset.x, offset.y, offset.z},
                      DOT(offset, offset),
                      {velocity.x, velocity.y, velocity.z},
                      velocity.w,
                      .tag = low.w,
                      .index = j};
}

INLINE real4 table_rows(const global float4 *rows, lanes index) {
    float4 row = rows[index];
    return (real4){row.x, row.y, row.z, row.w};
}

INLINE real state_word_of(const Context *context, uint j, int word) {
    return ((const global float *)&context->arrays.state[j])[word];
}

INLINE lanes is_present(NeighborArrays arrays, uint j) {
    return !arrays.high[j].w;
}

INLINE void measure_in_full(const Context *context, const Particle *self, Neighbor *other) {
    float3 offset = offset_to(context, self, other->index);
    other->offset = (real3){offset.x, offset.y, offset.z};
    other->distance_squared = DOT(offset, offset);
}

#define choose_among choose
#define RECORD_INDEX (int)

#define lanes_total (long)
#define lanes_small_total

#endif

/* A neighbor's state field, or one component of it. The stage or the term must say that it reads the field.
 */
#define STATE_OF(context, other, name) state_word_of(context, (other).index, STAGE_READS_##name)
#define COMPONENT_OF(context, other, name, axis)                                                             \
    state_word_of(context, (other).index, STAGE_READS_##name + (axis))

#define RECORD_OF(context, other, name)                                                                      \
    table_rows((const global float4 *)(context)->arrays.state + STAGE_READS_##name / 4,                      \
               RECORD_INDEX((other).index) * (STATE_WORDS / 4))

INLINE bool is_in_part(int word, uint part) {
    return !IS_GHOST(word) && (part == NB_PART_ALL || (part == NB_PART_BORDER) == (BORDER_BIT(word) != 0));
}

INLINE Particle particle_load(uint i, int4 low, float4 velocity) {
    return (Particle){.velocity = velocity.xyz,
                      .scalar = velocity.w,
                      .fault = NO_FAULT,
                      .mass = 1.0f,
                      .reach = 1.0f,
                      .mirror = 1.0f,
                      .choice = {INFINITY},
                      .index = i,
                      .low = low};
}

INLINE float displacement_of(const NbDeviceSpace *space, int3 anchor, const Particle *self) {
    float3 offset = offset_between(space, anchor, position_low_words(self->position));
    /* After a long move the low words may have come full circle. */
    return self->moved > NB_LONGEST_DISPLACEMENT ? self->moved + NB_LONGEST_DISPLACEMENT
                                                 : sqrt(DOT(offset, offset));
}

INLINE void note_parent(float brood, global NbReport *report) {
    if (atomic_inc(&report->parents) == 0) atomic_or(&report->needs_host, 1);
    if (brood < 0.0f) atomic_inc(&report->dying_parents);
    add_to_sum(report->children, 0, (long)fabs(brood));
}

INLINE void note_particle(const Particle *self, float displacement, uint *peaks, global NbReport *report) {
    if (self->fault != NO_FAULT || self->removed) atomic_or(&report->needs_host, 1);
    if (self->fault != NO_FAULT) {
        atomic_max(&report->fault[self->fault], ~self->index);
    } else if (self->removed) {
        atomic_inc(&report->removed);
        if (!self->captured) atomic_max(&report->first_removed, ~self->index);
    } else {
        raise_to(&peaks[NB_PEAK_DISPLACEMENT], displacement);
        raise_to(&peaks[NB_PEAK_MOVE], self->moved);
        raise_to(&peaks[NB_PEAK_SPEED], sqrt(DOT(self->velocity, self->velocity)));
        raise_to(&peaks[NB_PEAK_SCALAR], fabs(self->scalar));
        raise_to(&peaks[NB_PEAK_ACCELERATION], self->acceleration);
        if (PARTICLES_BREED && self->scalar != 0.0f) note_parent(self->scalar, report);
    }
}

INLINE void log_capture(const Context *context, const Particle *self, global NbReport *report,
                        global NbCapture *log) {
    NeighborArrays arrays = context->arrays;
    uint j = self->choice.index;
    log[atomic_inc(&report->captured)] = (NbCapture){arrays.id[self->index],
                                                     arrays.id[j],
                                                     {self->position.x, self->position.y, self->position.z},
                                                     TAG_SPECIES(self->low.w),
                                                     TAG_SPECIES(arrays.low[j].w)};
}

/* A pass that was launched before the host had seen the last report reads it here. Returns false if the pass
 * must change nothing, since the host has something to look at first. */
INLINE bool take_peaks(float *peak, const NbDeviceStep *step, const global NbReport *reports) {
    const global NbReport *last = &reports[(step->report_slot + NB_REPORT_SLOTS - 1) % NB_REPORT_SLOTS];
#pragma unroll
    for (int k = 0; k < NB_PEAK_COUNT; k++)
        peak[k] = step->is_ahead ? as_float(last->peak[k]) : step->peak[k];
    return !step->is_ahead || (!last->needs_host && nb_is_allowed(step->allowance, peak));
}

/* By a whole work-group. */
INLINE void clear_report(global NbReport *report) {
    for (uint k = get_local_id(0); k < NB_FAULT_COUNT; k += GROUP_SIZE) report->fault[k] = 0;
    for (uint k = get_local_id(0); k < NB_PEAK_COUNT; k += GROUP_SIZE) report->peak[k] = 0;
    if (get_local_id(0) > 0) return;
    report->removed = report->first_removed = report->captured = 0;
    report->parents = report->dying_parents = report->children[0] = report->children[1] = 0;
    report->needs_host = report->needs_tree = 0;
}

/* Reports are used in turn. A pass clears the next one, which saves a launch. */
INLINE void publish_peaks(const uint *peaks, local uint *shared, global NbReport *reports, uint slot) {
    if (get_group_id(0) == 0) clear_report(&reports[(slot + 1) % NB_REPORT_SLOTS]);
    maxima_publish(peaks, shared, reports[slot].peak, NB_PEAK_COUNT);
}

#define BINDING_ARGUMENT(type, name, qualifier) , type qualifier name
#define BINDING_VALUE(type, name, qualifier) , name
#define PACK_ARGUMENT(type, name) , global type *restrict name
#define NEXT_ARGUMENT(type, name) , global type *restrict next_##name

/* What a kernel takes in order to make a Context. */
#define CONTEXT_ARGUMENTS                                                                                    \
    NbDeviceSpace space, NbDeviceStep step, Params params,                                                   \
        const global float *restrict table PACKS(PACK_ARGUMENT) BINDINGS(BINDING_ARGUMENT)

#define BATCH_PACK_ARGUMENT(type, name) , global type *name, global type *next_##name
#define COPY_TO_NEXT(type, name) next_##name[i] = name[i];
#define SWAP_BUFFERS(type, name)                                                                             \
    {                                                                                                        \
        global type *old = name;                                                                             \
        name = next_##name;                                                                                  \
        next_##name = old;                                                                                   \
    }

#if STATE_WORDS
#define STATE_ARRAY ((const global ParticleState *)state)
#else
#define STATE_ARRAY 0
#endif
#define CONTEXT(peak, first_mobile)                                                                          \
    {                                                                                                        \
        params, step.dt, peak, &step, &space, table,                                                         \
            {low, high, velocity, id, STATE_ARRAY, first_mobile} BINDINGS(BINDING_VALUE)                     \
    }
