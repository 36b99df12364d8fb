/* Union-find. A parent has a lower index than its child, and a root is only ever hooked by a
 * compare-and-swap. So any value that a racing read gives is an ancestor, and the sets come out the same in
 * any order. */

/* Halves the path on its way. */
INLINE uint find_root(volatile global uint *parents, uint i) {
    for (uint parent = parents[i]; parent != i; parent = parents[i]) {
        uint above = parents[parent];
        if (above == parent) return parent;
        parents[i] = above;
        i = above;
    }
    return i;
}

/* Returns a member of the joined set that is a good start for the next call. */
INLINE uint join_sets(volatile global uint *parents, uint mine, uint j) {
    for (uint other = find_root(parents, j); other != mine;) {
        uint upper = max(mine, other), lower = min(mine, other);
        uint parent = atomic_cmpxchg(&parents[upper], upper, lower);
        mine = lower;
        other = parent == upper ? lower : find_root(parents, parent);
    }
    return mine;
}
