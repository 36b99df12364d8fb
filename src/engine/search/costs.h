/* What the search's operations cost on each kind of device, in microseconds. Only the ratios matter. */
#pragma once

#include <stdbool.h>

typedef struct {
    bool vector_loops;
    int dimensions;
    double particles, solids;
    double crowding;       /* the neighbors that a particle has */
    double moves_per_step; /* passes that move the particles */
    bool skips_idle;       /* listed passes and builds leave most solids out */
    bool is_shared;        /* among ranks; the counts are then a rank's mean */
} NbWorkload;

/* Whether a work-item for each particle would leave much of a GPU idle. */
bool nb_too_few_to_fill(const NbWorkload *work);

/* One pass, with its share of the step's sort. */
double nb_cost_of_walking(const NbWorkload *work);

double nb_cost_of_listed_pass(const NbWorkload *work, double skin);

/* The sort and the lists. */
double nb_cost_of_rebuild(const NbWorkload *work, double skin);

double nb_cost_of_motion_test(const NbWorkload *work);

/* The share of movers above which an incremental update gives way to a full sort, and that below which it is
 * the faster. */
double nb_most_movers(bool vector_loops);
double nb_movers_that_pay(bool vector_loops);
