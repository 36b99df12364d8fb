#include "engine/search/schedule.h"

#define LEAST_SKIN 0.02
#define LARGEST_SKIN 0.8
#define CELL_SKIN_STEP 0.05

/* Lists seldom outlive this displacement, since the grid's window must follow the particles. */
#define USUAL_LONGEST_DISPLACEMENT 4

/* The fastest particle may get a little faster before the list is used up. */
#define STRIDE_MARGIN 1.04

/* A move is rounded to whole units, which are smaller than this. */
#define MOVE_ROUNDING 1e-6

enum { LONGEST_LIFE = 256, LONGEST_LIST_GAP = 512, LONGEST_PROBE_GAP = 32 };

static bool is_time_for(const NbSchedule *schedule, const NbBackoff *backoff) {
    return schedule->rebuilds >= backoff->next;
}

static void note_try(const NbSchedule *schedule, NbBackoff *backoff, bool succeeded, uint64_t longest_gap) {
    backoff->gap = succeeded ? 0 : backoff->gap < longest_gap / 2 ? 2 * backoff->gap + 2 : longest_gap;
    backoff->next = schedule->rebuilds + backoff->gap;
}

NbSchedule nb_schedule_start(const NbSearchOptions *options, const NbWorkload *work) {
    return (NbSchedule){*options,
                        *work,
                        .near_share = 1,
                        .far_share = 1,
                        .life = USUAL_LONGEST_DISPLACEMENT,
                        .moves_between_births = INFINITY,
                        .displacement = INFINITY};
}

/* ---- Keeping what there is ---- */

void nb_schedule_note_pass(NbSchedule *schedule, double displacement, double move) {
    /* Two particles close in by at most twice what either goes: since the rebuild, or since the slack was
     * last known. */
    displacement = fmax(displacement, schedule->solid_travel);
    double spent = 2 * (move * NB_ROUNDING_MARGIN + MOVE_ROUNDING);
    schedule->slack = fmax(schedule->skin - 2 * displacement, schedule->slack - spent);
    schedule->displacement = displacement;
    schedule->last_move = move;
    schedule->moves++;
    schedule->moves_since_births++;
}

void nb_schedule_note_births(NbSchedule *schedule) {
    schedule->moves_between_births = fmax(schedule->moves_since_births, 1);
    schedule->moves_since_births = 0;
}

void nb_schedule_note_solid_move(NbSchedule *schedule, double move) {
    schedule->solid_travel += move;
    schedule->displacement = fmax(schedule->displacement, schedule->solid_travel);
    schedule->slack =
        fmax(schedule->skin - 2 * schedule->displacement, schedule->slack - move * NB_ROUNDING_MARGIN);
}

bool nb_schedule_expired(const NbSchedule *schedule, bool starts_step) {
    if (schedule->displacement > NB_LONGEST_DISPLACEMENT) return true;
    if (schedule->skin > 0) return schedule->slack < 0;
    /* A walk stays exact by reaching farther, so one grid serves a whole step. */
    return schedule->displacement > (starts_step ? 0 : NB_LONGEST_WALK);
}

bool nb_schedule_will_last(const NbSchedule *schedule, double stride) {
    NbSchedule after = *schedule;
    nb_schedule_note_pass(&after, schedule->displacement + STRIDE_MARGIN * stride, STRIDE_MARGIN * stride);
    return schedule->skin > 0 && !nb_schedule_expired(&after, false);
}

NbAllowance nb_schedule_allowance(const NbSchedule *schedule, double farthest) {
    const double below = 1 - 1e-6; /* so that floats round the safe way */
    double half = schedule->skin / 2;
    farthest = fmin(farthest, NB_LONGEST_DISPLACEMENT) * below;
    return (NbAllowance){schedule->solid_travel <= half ? (float)(half * below) : -1,
                         (float)((schedule->slack / 2 - MOVE_ROUNDING) / NB_ROUNDING_MARGIN * below),
                         schedule->solid_travel <= farthest ? (float)farthest : -1};
}

static double far_room(double skin) {
    return NB_BLOCK_REACHES * (1 + skin) - 1;
}

static bool chooses_skin(const NbSchedule *schedule) {
    /* Brute force is the reference, so it should depend on as little as possible. */
    return isnan(schedule->options.skin) && schedule->options.search != NB_SEARCH_BRUTE;
}

bool nb_schedule_wants_motion_test(const NbSchedule *schedule) {
    /* A rank's ghosts do not reach as far as the test must see, nor a walk as far as it may let particles go.
     */
    if (schedule->displacement > NB_LONGEST_DISPLACEMENT || schedule->options.search == NB_SEARCH_BRUTE ||
        schedule->work.is_shared || schedule->some_walk)
        return false;
    /* At intervals it is tried whatever it is expected to show, since the particles may have begun to move
     * together. */
    bool probes = is_time_for(schedule, &schedule->motion_probe);
    if (schedule->skin == 0)
        return probes && chooses_skin(schedule) && is_time_for(schedule, &schedule->lists);

    double bound = 2 * schedule->displacement, skin = schedule->skin;
    double slack = fmin(skin - schedule->near_share * bound, far_room(skin) - schedule->far_share * bound);
    if (probes || slack < 0) return probes;
    double moves_gained = 1 + floor(slack / (2 * schedule->last_move + MOVE_ROUNDING));
    double test = nb_cost_of_motion_test(&schedule->work);
    double upkeep = nb_cost_of_rebuild(&schedule->work, skin) + schedule->motion_tests * test;
    return test / moves_gained < upkeep / schedule->moves;
}

void nb_schedule_note_relative_motion(NbSchedule *schedule, const NbRelativeMotion *motion) {
    double bound = 2 * schedule->displacement + MOVE_ROUNDING;
    schedule->near_share = nb_clamp(motion->near / bound, 0, 1);
    schedule->far_share = nb_clamp(motion->far / bound, 0, 1);
    schedule->slack = fmin(schedule->skin - motion->near, motion->far_room - motion->far);
    schedule->motion_tests++;

    /* Probing starts afresh after a success, but not with the next expiry of the same lists. */
    bool renewed = schedule->skin > 0 && schedule->slack >= 0;
    if (renewed) schedule->motion_probe.gap = 0;
    note_try(schedule, &schedule->motion_probe, false, LONGEST_PROBE_GAP);
}

/* ---- Choosing anew ---- */

/* What has cut lists short, such as an inlet, is likely to do so again. Otherwise they may last longer each
 * time. */
void nb_schedule_note_end(NbSchedule *schedule, bool was_forced) {
    double reached = schedule->displacement + schedule->last_move;
    bool is_cut_short = was_forced && schedule->moves > 0;
    schedule->life = fmin(is_cut_short ? schedule->displacement : fmax(1.25 * schedule->life, reached),
                          USUAL_LONGEST_DISPLACEMENT);
}

/* The mean cost of a pass over the life of lists with this skin, when any two particles may close in by
 * `rate` a move. */
static double cost_with_skin(const NbSchedule *schedule, double skin, double rate) {
    const NbWorkload *work = &schedule->work;
    double rebuild = nb_cost_of_rebuild(work, skin);
    double until_births = fmax(schedule->moves_between_births, schedule->moves_since_births);
    double untested = fmin(floor(fmin(skin, 2 * schedule->life) / rate) + 1, until_births);
    double share = fmax(schedule->near_share, 1e-3);
    double room = fmin(skin / share, far_room(skin) / fmax(schedule->far_share, 1e-3));
    double tested = fmin(floor(fmin(room, 2 * schedule->life) / rate) + 1, until_births);
    /* A test lasts for as many moves as its slack allows, and the slack dwindles by `share` of a move each
     * move. */
    double first_slack = fmax(skin / rate - share * untested, 0),
           last_slack = fmax(skin / rate - share * tested, 0);
    double tests =
        fmax(log((first_slack + 0.5) / (last_slack + 0.5)) / share, (tested - untested) / (first_slack + 1));
    double upkeep = fmin(rebuild / untested, (rebuild + tests * nb_cost_of_motion_test(work)) / tested);
    return nb_cost_of_listed_pass(work, skin) + upkeep;
}

double nb_schedule_next_skin(const NbSchedule *schedule, double stride) {
    if (!is_time_for(schedule, &schedule->lists)) return 0;
    if (!chooses_skin(schedule)) return isnan(schedule->options.skin) ? 0 : schedule->options.skin;

    /* The best skin is one that just outlasts a whole number of moves, with or without the motion test. */
    double rate = 2 * stride + MOVE_ROUNDING, shares[] = {1, schedule->near_share};
    double best_skin = 0, least_cost = nb_cost_of_walking(&schedule->work);
    for (size_t k = 0; k < NB_COUNT(shares); k++) {
        for (int moves = 1; moves <= LONGEST_LIFE; moves += 1 + moves / 8) {
            double skin = fmax(STRIDE_MARGIN * shares[k] * rate * moves, LEAST_SKIN);
            if (!(skin <= LARGEST_SKIN)) break;
            double cost = cost_with_skin(schedule, skin, rate);
            if (cost >= least_cost) continue;
            least_cost = cost;
            best_skin = skin;
        }
    }
    return best_skin;
}

void nb_schedule_note_rebuild(NbSchedule *schedule, double skin, bool listed) {
    schedule->rebuilds++;
    schedule->skin = schedule->slack = listed ? skin : 0;
    schedule->displacement = schedule->solid_travel = schedule->moves = schedule->motion_tests = 0;
    /* Clumps disperse, so lists that did not fit are tried again. */
    if (skin > 0) note_try(schedule, &schedule->lists, listed, LONGEST_LIST_GAP);
}

double nb_schedule_most_movers(const NbSchedule *schedule, double skin) {
    bool vector_loops = schedule->work.vector_loops;
    if (schedule->options.update == NB_UPDATE_INCREMENTAL) return nb_most_movers(vector_loops);
    /* A run without lists may be short of memory, and the update takes some. */
    bool tries = schedule->options.update == NB_UPDATE_AUTO && skin > 0 &&
                 nb_movers_that_pay(vector_loops) > 0 && is_time_for(schedule, &schedule->merge);
    return tries ? nb_movers_that_pay(vector_loops) : -1;
}

void nb_schedule_note_merge(NbSchedule *schedule, bool merged) {
    note_try(schedule, &schedule->merge, merged, LONGEST_PROBE_GAP);
}

double nb_skin_for_cells(double skin, double sized_for) {
    if (skin <= sized_for && skin > sized_for - 2 * CELL_SKIN_STEP) return sized_for;
    return CELL_SKIN_STEP * ceil(skin / CELL_SKIN_STEP);
}
