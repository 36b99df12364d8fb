/* Delivers the children that particle_breed has asked for. Their ids go by a hash of their parents' ids,
 * which no device or cut between ranks can change. Parents are chained in buckets by the top bits of that
 * hash, so one finds its turn from its bucket's start and the few others there, with no sort. */

/* The rules define it. The child starts where its parent is, with its velocity and tag. The parent's scalar
 * is as particle_breed left it. */
INLINE void start_child(const Context *context, const Particle *parent, Particle *child, ulong id,
                        uint sibling);

/* It is one to one, and spreads ids that lie in a row evenly (Knuth's Fibonacci hashing). */
INLINE ulong birth_order(ulong id) {
    return id * 0x9e3779b97f4a7c15UL;
}

GROUP_KERNEL void list_parents(NbRange range, const global float4 *restrict velocity,
                               const global int4 *restrict high, const global ulong *restrict id,
                               global uint *restrict heads, global NbParent *restrict parents) {
    FOR_MY_PARTICLES (i, range) {
        float brood = velocity[i].w;
        if (brood == 0.0f || high[i].w & (NB_REMOVED | NB_GHOST)) continue;
        uint children = (uint)fabs(brood);
        parents[atomic_inc(&heads[NB_LISTED_PARENTS])] = (NbParent){birth_order(id[i]), i, children};
        if (HAS_GHOSTS) atomic_add(&heads[NB_NEEDED_PLACES], children - (brood < 0.0f));
    }
}

GROUP_KERNEL void chain_parents(NbRange range, uint bucket_shift, global NbParent *restrict parents,
                                global uint *restrict heads, global uint *restrict starts) {
    FOR_MY_PARTICLES (k, range) {
        uint bucket = parents[k].order >> bucket_shift;
        parents[k].next = atomic_xchg(&heads[NB_FIRST_BUCKET + bucket], k + 1);
        atomic_add(&starts[bucket], parents[k].children);
    }
}

GROUP_KERNEL void deliver_children(NbRange range, CONTEXT_ARGUMENTS, uint bucket_shift,
                                   const global NbParent *restrict parents, global uint *restrict heads,
                                   const global uint *restrict starts, uint first_place, ulong first_id,
                                   global NbReport *restrict reports) {
    const Context context = CONTEXT(step.peak, 0);
    local uint shared_peaks[NB_PEAK_COUNT];
    maxima_clear(shared_peaks, NB_PEAK_COUNT);
    uint peaks[NB_PEAK_COUNT] = {0};
    FOR_MY_PARTICLES (k, range) {
        const NbParent own = parents[k];
        uint bucket = own.order >> bucket_shift, turn = starts[bucket], i = own.index;
        for (uint link = heads[NB_FIRST_BUCKET + bucket]; link; link = parents[link - 1].next)
            turn += parents[link - 1].order < own.order ? parents[link - 1].children : 0;

        Particle parent = particle_load(i, low[i], velocity[i]);
        parent.position = position_join(low[i], high[i]);
#if STATE_WORDS
        parent.state = STATE_ARRAY[i];
#endif
        /* The last child of a parent that dies takes its place. */
        uint added = own.children - (parent.scalar < 0.0f);
        uint place = first_place + atomic_add(&heads[NB_FILLED_PLACES], added);
        velocity[i].w = 0.0f;
        for (uint sibling = 0; sibling < own.children; sibling++) {
            Particle child = particle_load(i, parent.low, (float4)(parent.velocity, 0.0f));
            child.position = parent.position;
            start_child(&context, &parent, &child, first_id + turn + sibling, sibling);
            uint to = child.index = sibling < added ? place + sibling : i;
            low[to] = (int4)(position_low_words(child.position), child.low.w);
            high[to] = (int4)(position_high_words(child.position), child.removed);
            velocity[to] = (float4)(child.velocity, 0.0f);
            id[to] = first_id + turn + sibling;
#if KEEPS_TRAVEL
            travel[to] = 0;
#endif
#if STATE_WORDS
            ((global ParticleState *)state)[to] = child.state;
#endif
            note_particle(&child, 0.0f, peaks, &reports[step.report_slot]);
        }
    }
    publish_peaks(peaks, shared_peaks, reports, step.report_slot);
}
