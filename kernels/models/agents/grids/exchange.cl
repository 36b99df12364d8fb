/* What the agents have deposited and asked to consume in a pass goes into sums of integers, one for each
 * cell, so that their order cannot change a bit. An agent is taken where it was before the pass, as the back
 * buffers still have it. */

/* A request counts as a share of what its cell holds. No more than 2^31 agents can ask for all of it. */
#define WHOLE_CELL 0x1p32f

#define EXCHANGE_ARGUMENTS                                                                                   \
    NbRange range, NbGridCells lattice, const global float *restrict grid_values,                            \
        const global int4 *restrict next_low, const global int4 *restrict next_high,                         \
        global DerivedFields *restrict derived

#define AMOUNT(i, word) ((global float *)&derived[i])[word]
#define VALUES_OF(grid) (grid_values + lattice.first[grid])
#define STENCIL_OF(i, grid)                                                                                  \
    stencil_at(&lattice, VALUES_OF(grid), grid, position_join(next_low[i], next_high[i]), 0.0f)

/* Each grid's largest deposit, and then each one's largest request. */
GROUP_KERNEL void find_largest_amounts(NbRange range, global DerivedFields *restrict derived,
                                       global uint *restrict largest) {
    local uint shared[2 * GRID_COUNT];
    maxima_clear(shared, 2 * GRID_COUNT);
    uint mine[2 * GRID_COUNT] = {0};
    FOR_MY_STRETCH (i, range) {
        EACH(grid, GRID_COUNT) {
#ifdef DEPOSIT_WORD
            raise_to(&mine[grid], fabs(AMOUNT(i, DEPOSIT_WORD + grid)));
#endif
#ifdef REQUEST_WORD
            raise_to(&mine[GRID_COUNT + grid], fabs(AMOUNT(i, REQUEST_WORD + grid)));
#endif
        }
    }
    maxima_publish(mine, shared, largest, 2 * GRID_COUNT);
}

/* The power of two that takes the largest deposit to just under 2^31. */
INLINE float deposit_scale(uint largest) {
    return as_float((uint)clamp(127 + 31 - ((int)(largest >> 23) - 126), 1, 253) << 23);
}

/* The pieces are rounded as they add up, so that together they are the whole. */
INLINE void spread_deposit(const Stencil *stencil, float units, global uint *sums) {
    float weight = 0.0f, total = 0.0f;
    long given = 0;
    EACH(k, CORNERS) total += stencil->weight[k];
    EACH(k, CORNERS) {
        if (!(stencil->weight[k] > 0.0f)) continue;
        weight += stencil->weight[k];
        long so_far = convert_long_rte(weight < total ? weight * units : units);
        add_to_scattered_sum(sums, stencil->index[k], so_far - given);
        given = so_far;
    }
}

INLINE long request_share(float amount, float value, const NbGridCells *lattice) {
    float held = value * lattice->cell_volume;
    return held > 0.0f && amount > 0.0f ? convert_long_rte(fmin(amount / held, 1.0f) * WHOLE_CELL) : 0;
}

GROUP_KERNEL void spread_amounts(EXCHANGE_ARGUMENTS, const global uint *restrict largest,
                                 global uint *deposits, global uint *requests) {
    FOR_MY_PARTICLES (i, range) {
        EACH(grid, GRID_COUNT) {
            size_t first = (size_t)2 * grid * lattice.count;
#ifdef DEPOSIT_WORD
            float deposited = AMOUNT(i, DEPOSIT_WORD + grid);
            if (deposited != 0.0f) {
                Stencil stencil = STENCIL_OF(i, grid);
                spread_deposit(&stencil, deposited * deposit_scale(largest[grid]), deposits + first);
                AMOUNT(i, DEPOSIT_WORD + grid) = 0.0f;
            }
#endif
#ifdef REQUEST_WORD
            float asked = AMOUNT(i, REQUEST_WORD + grid);
            if (asked != 0.0f) {
                Stencil stencil = STENCIL_OF(i, grid);
                EACH(k, CORNERS)
                add_to_scattered_sum(
                    requests + first, stencil.index[k],
                    request_share(stencil.weight[k] * asked, VALUES_OF(grid)[stencil.index[k]], &lattice));
            }
#endif
        }
    }
}

#ifdef REQUEST_WORD
/* Where a cell holds less than was asked of it, all who asked get the same share of their request. */
GROUP_KERNEL void serve_requests(EXCHANGE_ARGUMENTS, const global long *restrict requests, uint pass,
                                 global StateWords *restrict state) {
    FOR_MY_PARTICLES (i, range) {
        EACH(grid, GRID_COUNT) {
            float asked = AMOUNT(i, REQUEST_WORD + grid), got = 0.0f;
            if (asked != 0.0f) {
                Stencil stencil = STENCIL_OF(i, grid);
                EACH(k, CORNERS) {
                    float value = VALUES_OF(grid)[stencil.index[k]];
                    long own = request_share(stencil.weight[k] * asked, value, &lattice);
                    float of_all = (float)requests[(size_t)grid * lattice.count + stencil.index[k]];
                    if (own) got += (float)own / fmax(of_all, WHOLE_CELL) * (value * lattice.cell_volume);
                }
                AMOUNT(i, REQUEST_WORD + grid) = 0.0f;
            }
            EATEN((global float *)&state[i], grid, pass) = got;
        }
    }
}
#endif

/* Takes the sums into one grid's cells, and clears them. */
GROUP_KERNEL void settle_grid(NbRange range, NbGridCells lattice, uint grid,
                              global float *restrict grid_values, const global uint *restrict largest,
                              global long *restrict deposits, global long *restrict requests) {
    bool has_deposits = largest[grid], has_requests = largest[GRID_COUNT + grid];
    float value_per_unit = 1.0f / deposit_scale(largest[grid]) / lattice.cell_volume;
    global float *values = grid_values + lattice.first[grid];
    FOR_MY_PARTICLES (cell, range) {
        size_t sum = (size_t)grid * lattice.count + cell;
        long asked = has_requests ? requests[sum] : 0, deposited = has_deposits ? deposits[sum] : 0;
        if (!asked && !deposited) continue;
        float value = values[cell];
        values[cell] =
            value - value * fmin((float)asked / WHOLE_CELL, 1.0f) + (float)deposited * value_per_unit;
        if (asked) requests[sum] = 0;
        if (deposited) deposits[sum] = 0;
    }
}
