/* The loops in which one work-item adds up a particle's neighbors in one set. */

#define LOAD_NEIGHBOR(j) neighbor_load(context.space, context.arrays, self.low.xyz, j)
#define ADD_LOADED(set, other)                                                                               \
    FUSED(add)(&context, &self, scale, set, true, other PASS_SUMS(SUM_PARTIAL_ARGUMENT))
#define ADD_NEIGHBOR(set, j) ADD_LOADED(set, LOAD_NEIGHBOR(j))

/* Does `add_batch` for each value of `done`. */
#define ADD_BATCHES(batches, add_batch)                                                                      \
    for (uint done = 0; done < (batches);) {                                                                 \
        uint stop = min((batches), done + BATCHES_PER_PARTIAL);                                              \
        uint term_count = (stop - done) * BATCH_SIZE / LANES;                                                \
        PASS_SUMS(SUM_DECLARE_PARTIAL)                                                                       \
        for (; done < stop; done++) add_batch PASS_SUMS(SUM_ADD_PARTIAL)                                     \
    }

#if VECTOR_LOOPS

/* A move's rule is one long chain of operations, so the next batch is gathered beside it. Other rules lack
 * the registers for that. */
#define ADD_ARRAY(set, batches, array)                                                                       \
    if (!PASS_MOVES) {                                                                                       \
        ADD_BATCHES(batches, { ADD_NEIGHBOR(set, (array)[done]); })                                          \
    } else if (batches) {                                                                                    \
        Neighbor ahead = LOAD_NEIGHBOR((array)[0]);                                                          \
        ADD_BATCHES(batches, {                                                                               \
            Neighbor other = ahead;                                                                          \
            ahead = LOAD_NEIGHBOR((array)[min(done + 1, (batches)-1)]);                                      \
            ADD_LOADED(set, other);                                                                          \
        })                                                                                                   \
    }
#define ADD_LIST(set, entries, list) ADD_ARRAY(set, BATCHES_OF(entries), list)
#define ADD_HITS(set, batches, found) ADD_ARRAY(set, batches, (const Batch *)(found).indices)

#else

#define ADD_FOUR(set, next)                                                                                  \
    {                                                                                                        \
        Batch batch = (next);                                                                                \
        ADD_NEIGHBOR(set, batch.x);                                                                          \
        ADD_NEIGHBOR(set, batch.y);                                                                          \
        ADD_NEIGHBOR(set, batch.z);                                                                          \
        ADD_NEIGHBOR(set, batch.w);                                                                          \
    }
#define ADD_ARRAY(set, batches, array) ADD_BATCHES(batches, ADD_FOUR(set, (array)[done]))
#define ADD_LIST(set, entries, list)                                                                         \
    Batch ahead = (entries) ? load_batch(list) : 0;                                                          \
    ADD_BATCHES(BATCHES_OF(entries), ADD_FOUR(set, take_batch(&ahead, (list) + (done + 1) * BATCH_STRIDE)))
#define ADD_HITS(set, batches, found) ADD_BATCHES(batches, ADD_FOUR(set, found_take(&(found))))

/* In 2D over half of the candidates are neighbors, so it is quicker to take them all than to sift them first.
 * The arrays are padded for it, and what lies past a span passes for the particle itself. */
#define TAKEN_AT_ONCE 8
#define ADD_SPANS(set)                                                                                       \
    while (candidates_left(&candidates, &search, searched))                                                  \
        _Pragma("unroll 1") for (; candidates.next < candidates.end; candidates.next += TAKEN_AT_ONCE) {     \
            const uint term_count = TAKEN_AT_ONCE;                                                           \
            PASS_SUMS(SUM_DECLARE_PARTIAL)                                                                   \
            const uint left = candidates.end - candidates.next;                                              \
            const NeighborArrays span = {low + candidates.next, .velocity = velocity + candidates.next};     \
            _Pragma("unroll") for (uint k = 0; k < TAKEN_AT_ONCE; k++) {                                     \
                Neighbor other = neighbor_load(context.space, span, self.low.xyz, k);                        \
                other.index = k < left ? candidates.next + k : i;                                            \
                ADD_LOADED(set, other);                                                                      \
            }                                                                                                \
            PASS_SUMS(SUM_ADD_PARTIAL)                                                                       \
        }

#endif

#define ADD_LISTED(set)                                                                                      \
    {                                                                                                        \
        uint2 head = HEAD_OF(set, i);                                                                        \
        const global Batch *list = pool + head.x;                                                            \
        ADD_LIST(set, head.y, list)                                                                          \
    }

#define ADD_FOUND(set)                                                                                       \
    for (bool more = true; more;) {                                                                          \
        Found found;                                                                                         \
        more = found_collect(&found, storage, &candidates, &space, &search, searched, i, self.low.xyz);      \
        self.near_solid |= set == NB_SOLID && found.hits;                                                    \
        uint batches = set == NB_MOBILE || PASS_WITH_SOLID ? BATCHES_OF(found.hits) : 0;                     \
        ADD_HITS(set, batches, found)                                                                        \
    }
