/* A plain loop over what the grid finds near one particle, for the kernels that need no pair rule. */

typedef struct {
    Candidates candidates;
    Found found;
    FoundStorage storage;
} Walk;

/* These need `space`, `search`, `arrays` and a Walk `walk`. The first fills `walk.found` as often as it
 * takes. That holds the particle itself once in all, if FINDS_ITSELF and its set is searched. */
#define FOR_EACH_FILLING(i, sets)                                                                            \
    candidates_begin(&walk.candidates, &search, arrays, position_join(arrays.low[i], arrays.high[i]), sets); \
    for (bool more = true; more && (more = found_collect(&walk.found, walk.storage, &walk.candidates,        \
                                                         &space, &search, arrays, i, arrays.low[i].xyz),     \
                                   true);)

#define FOR_EACH_FOUND(j, i, sets)                                                                           \
    FOR_EACH_FILLING (i, sets)                                                                               \
        for (uint to_take = walk.found.hits, j; to_take > 0 && (j = found_take_one(&walk.found), true);      \
             to_take--)
