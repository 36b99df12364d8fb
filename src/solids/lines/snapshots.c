#include "solids/lines/snapshots.h"

#include <string.h>

/* In spacings: two places that are this near are the same. */
#define SAME_PLACE 1e-3

static double tension_at(const NbLine *line, size_t index) {
    if (index == 0 || index == line->segments) return nb_length(line->held[index > 0].force);
    return (line->nodes[index - 1].tension + line->nodes[index].tension) / 2;
}

static void describe(const NbLine *line, size_t index, NbLineState *state, NbLineNodeState *nodes) {
    *state = (NbLineState){(double)line->segments, line->keys->length};
    for (int end = 0; end < 2; end++) {
        nb_add_scaled(line->origin, 1, line->held[end].place, end ? state->to : state->at);
        memcpy(end ? state->to_force : state->force, line->held[end].force, sizeof state->force);
    }
    for (size_t k = 0; k <= line->segments; k++) {
        nodes[k] = (NbLineNodeState){(double)index, .tension = tension_at(line, k),
                                     .segment_length = line->nodes[k].length,
                                     .segment_tension = line->nodes[k].tension};
        nb_line_node_place(line, k, nodes[k].position);
        memcpy(nodes[k].velocity, line->nodes[k].velocity, sizeof nodes[k].velocity);
    }
}

bool nb_lines_describe(const NbLines *lines, NbSnapshotLines *described, NbArena *arena) {
    size_t nodes = 0;
    for (size_t k = 0; k < lines->count; k++) nodes += lines->items[k].segments + 1;
    described->items = nb_arena_allocate(arena, lines->count, sizeof *described->items);
    described->nodes = nb_arena_allocate(arena, nodes, sizeof *described->nodes);
    if (!described->items || !described->nodes) return false;
    for (size_t k = 0; k < lines->count; k++) {
        describe(&lines->items[k], k, &described->items[described->count++],
                 described->nodes + described->node_count);
        described->node_count += lines->items[k].segments + 1;
    }
    return true;
}

/* ---- Carrying on ---- */

static bool is_same(const NbLine *line, const NbLineState *state) {
    double tolerance = SAME_PLACE * line->scene->scale.spacing, at[3], to[3];
    nb_subtract(state->at, line->origin, at);
    nb_subtract(state->to, line->origin, to);
    return state->length == line->keys->length && state->segments <= NB_MAX_SEGMENTS &&
           (line->keys->segments == NB_UNSET || (double)line->keys->segments == state->segments) &&
           nb_distance(at, line->held[0].place) < tolerance &&
           nb_distance(to, line->held[1].place) < tolerance;
}

static void take_nodes(NbLine *line, const NbLineState *state, const NbLineNodeState *nodes) {
    for (size_t k = 0; k <= line->segments; k++) {
        NbLineNode *node = &line->nodes[k];
        nb_subtract(nodes[k].position, line->origin, node->position);
        memcpy(node->velocity, nodes[k].velocity, sizeof node->velocity);
        node->tension = nodes[k].segment_tension;
        node->length = nodes[k].segment_length;
    }
    memcpy(line->held[0].force, state->force, sizeof state->force);
    memcpy(line->held[1].force, state->to_force, sizeof state->force);
}

NbStatus nb_line_carry_on(NbScene *scene, NbLine *line, NbLineKeys *keys, bool *is_carried, NbError *error) {
    for (const NbOrigin *origin = scene->origins; origin; origin = origin->next) {
        const NbSnapshotLines *saved = &origin->context.lines;
        const NbLineNodeState *nodes = saved->nodes;
        for (const NbLineState *state = saved->items; state < saved->items + saved->count; state++) {
            if (!is_same(line, state)) {
                nodes += (size_t)state->segments + 1;
                continue;
            }
            line->segments = (size_t)(keys->segments = (int64_t)state->segments);
            line->nodes = nb_arena_allocate(&scene->arena, line->segments + 1, sizeof *line->nodes);
            if (!line->nodes) return nb_fail_memory(error);
            take_nodes(line, state, nodes);
            *is_carried = true;
            return NB_OK;
        }
    }
    return NB_OK;
}
