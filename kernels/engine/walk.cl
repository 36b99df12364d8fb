/* A plain loop over what the grid finds near one particle, for the kernels that need no pair rule. */

typedef struct {
    Scan scan;
    Found found;
    uint particle;
    bool more;
} Walk;

INLINE Walk walk_begin(const NbDeviceSearch *search, SearchArrays arrays, uint i, uint sets) {
    return (Walk){
        search_begin(search, arrays, position_join(arrays.low[i], arrays.high[i]), sets), {0}, i, true};
}

/* Replaces `found`. It holds the particle itself once in all, if FINDS_ITSELF and its set is searched. */
INLINE bool walk_collect(Walk *walk, FoundStorage storage, const NbDeviceSpace *space,
                         const NbDeviceSearch *search, SearchArrays arrays) {
    if (!walk->more) return false;
    uint i = walk->particle;
    walk->more =
        found_collect(&walk->found, storage, &walk->scan, space, search, arrays, i, arrays.low[i].xyz);
    return true;
}

/* Needs `space`, `search`, `arrays` and a FoundStorage `storage`. j may be i. */
#define FOR_EACH_FOUND(j, i, sets)                                                                           \
    for (Walk walk = walk_begin(&search, arrays, i, sets);                                                   \
         walk_collect(&walk, storage, &space, &search, arrays);)                                             \
        for (uint to_take = walk.found.hits, j; to_take > 0 && (j = found_take_one(&walk.found), true);      \
             to_take--)
