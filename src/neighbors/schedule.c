#include "neighbors/schedule.h"

#include <math.h>

static const char *const methods[] = {"auto", "grid", "brute", NULL};

static const NbKey keys[] = {
    {NB_KEY(NbSearchOptions, skin, NUMBER), .allows_auto = true, .min = 0, .max = 3,
     .help = "how far past the radius lists reach, as a fraction of it; 0 for no lists"},
    {NB_KEY(NbSearchOptions, search, CHOICE), .preset = "\"auto\"", .choices = methods,
     .help = "how candidates are found"},
    {0}};

const NbTable nb_search_table = {NULL, keys, sizeof(NbSearchOptions)};

/* In radii. */
#define LEAST_SKIN 0.03
#define LARGEST_SKIN 0.6
#define CELL_SKIN_STEP 0.05
#define LARGEST_WALKING_DISPLACEMENT 0.25

/* The fastest particle may get a little faster before the list is used up. */
#define STRIDE_MARGIN 1.04

bool nb_rebuild_is_due(double skin, const NbOutlook *outlook) {
    /* Two particles, each having moved half the skin, may have closed all of it. */
    if (skin > 0) return 2 * outlook->displacement > skin;
    /* A walk stays exact by reaching farther, so one grid serves a whole step. */
    return outlook->displacement > (outlook->starts_step ? 0 : LARGEST_WALKING_DISPLACEMENT);
}

/* Times, as multiples of one pass over a list without a skin; see docs/performance.md. */
typedef struct {
    double sort, build, walk;
} Costs;

double nb_choose_skin(double stride, int dimensions, bool vector_loops) {
    Costs costs = vector_loops ? (Costs){0.1, 1.3, 2.0} : (Costs){0.3, 2.0, 2.8};
    double best_skin = 0, least_cost = costs.walk + costs.sort;
    for (int moves = 1; moves <= 64; moves++) {
        double skin = fmax(2 * STRIDE_MARGIN * stride * moves, LEAST_SKIN);
        if (!(skin <= LARGEST_SKIN)) break;
        double length = pow(1 + skin, dimensions);
        double cost = length + (costs.sort + costs.build * length) / (moves + 1);
        if (cost < least_cost) {
            least_cost = cost;
            best_skin = skin;
        }
    }
    return best_skin;
}

double nb_skin_for_cells(double skin, double sized_for) {
    if (skin <= sized_for && skin > sized_for - 2 * CELL_SKIN_STEP) return sized_for;
    return CELL_SKIN_STEP * ceil(skin / CELL_SKIN_STEP);
}
