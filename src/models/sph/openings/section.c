#include "models/sph/openings/section.h"

#include <string.h>

/* In spacings. */
#define NARROW 3.9

/* Along each side of a cell that a wall cuts. */
enum { SAMPLES = 8 };

size_t nb_section_columns(const NbOpening *opening) {
    return (size_t)(opening->rows[(opening->axis + 1) % 3] * opening->rows[(opening->axis + 2) % 3]);
}

static int64_t row_of(const NbOpening *opening, size_t column, int axis) {
    int first = (opening->axis + 1) % 3;
    return axis == first ? (int64_t)column % opening->rows[first] : (int64_t)column / opening->rows[first];
}

static double front_of(const NbScene *scene, const NbOpening *opening) {
    return opening->face.min[opening->axis] + opening->inward * scene->scale.spacing / 2;
}

void nb_section_front(const NbScene *scene, const NbOpening *opening, size_t column, double front[3]) {
    for (int axis = 0; axis < 3; axis++)
        front[axis] =
            opening->lattice.min[axis] + ((double)row_of(opening, column, axis) + 0.5) * opening->pitch[axis];
    front[opening->axis] = front_of(scene, opening);
}

/* A free solid may well start before an opening, and drift off. */
const NbSolid *nb_section_blocker(const NbScene *scene, const NbOpening *opening, const double point[3]) {
    double front[3] = {point[0], point[1], point[2]};
    front[opening->axis] = front_of(scene, opening);
    const NbSolid *solid = nb_solid_around(scene, front);
    return solid && !solid->motion.is_free && !solid->elastic ? solid : NULL;
}

/* A round face does not fill its lattice. */
static bool is_on_face(const NbScene *scene, const NbOpening *opening, const double front[3]) {
    double behind[3] = {front[0], front[1], front[2]};
    behind[opening->axis] -= opening->inward * scene->scale.spacing;
    return nb_opening_encloses(scene, opening, behind, 0);
}

/* Of a column's cell. The samples are skewed, so that a level bed meets each at another height. */
static double unblocked_share(const NbScene *scene, const NbOpening *opening, const double front[3]) {
    if (nb_solids_distance(scene, front) > 1.5 * scene->scale.spacing) return 1;
    int sides[2] = {(opening->axis + 1) % 3, (opening->axis + 2) % 3}, open = 0, count = SAMPLES * SAMPLES;
    for (int k = 0; k < count; k++) {
        double point[3] = {front[0], front[1], front[2]};
        int places[2] = {k, k % SAMPLES * SAMPLES + k / SAMPLES};
        for (int n = 0; n < 2; n++)
            point[sides[n]] += ((places[n] + 0.5) / count - 0.5) * opening->pitch[sides[n]];
        open += !nb_section_blocker(scene, opening, point);
    }
    return (double)open / count;
}

static void add_to_line(const NbScene *scene, NbOpening *opening, size_t column, const double front[3]) {
    int up = scene->space.dimensions - 1;
    NbFaceLine *line =
        &opening->lines[opening->is_upright ? row_of(opening, column, nb_opening_across(scene, opening)) : 0];
    if (line->top == line->foot) *line = (NbFaceLine){front[up] - opening->pitch[up] / 2, .root = column};
    line->top = front[up] + opening->pitch[up] / 2;
}

static NbStatus report_walls(NbScene *scene, const NbOpening *opening, const NbSolid *blocker,
                             double open_share, NbError *error) {
    NbShortText label = nb_opening_label(scene, opening),
                wall = nb_item_label("solids", (size_t)(blocker - scene->solids), blocker->keys->name);
    if (open_share == 0)
        return nb_fail(error, NB_BAD_INPUT,
                       "%s is inside a wall, %s. Put it on the wall's wet face, where it makes its own "
                       "hole, or check which way it faces",
                       label.text, wall.text);
    nb_text_add(&scene->warnings, "%s: %.0f%% of its face is inside a wall, %s, and lets no water through\n",
                label.text, 100 * (1 - open_share), wall.text);
    return NB_OK;
}

static void warn_if_narrow(NbScene *scene, const NbOpening *opening) {
    for (int axis = 0; axis < scene->space.dimensions; axis++) {
        double width = (opening->lattice.max[axis] - opening->lattice.min[axis]) / scene->scale.spacing;
        if (axis != opening->axis && width < NARROW)
            nb_text_add(&scene->warnings,
                        "%s is %.2g spacings across along %c, too few to resolve; water needs about 4\n",
                        nb_opening_label(scene, opening).text, width, nb_axis_name(axis));
    }
}

NbStatus nb_section_measure(NbScene *scene, NbOpening *opening, NbError *error) {
    size_t count = nb_section_columns(opening);
    opening->is_open = nb_arena_allocate(&scene->arena, count, sizeof *opening->is_open);
    opening->lines = nb_arena_allocate(&scene->arena, opening->device.lines, sizeof *opening->lines);
    if (!opening->is_open || !opening->lines) return nb_fail_memory(error);
    for (size_t k = 0; k < opening->device.lines; k++) opening->lines[k].root = SIZE_MAX;
    const NbSolid *blocker = NULL;
    double columns = 0, open = 0, unblocked = 0, front[3];
    for (size_t k = 0; k < count; k++) {
        nb_section_front(scene, opening, k, front);
        if (!is_on_face(scene, opening, front)) continue;
        const NbSolid *solid = nb_section_blocker(scene, opening, front);
        blocker = solid ? solid : blocker;
        columns++;
        open += opening->is_open[k] = !solid;
        unblocked += unblocked_share(scene, opening, front);
        if (!solid) add_to_line(scene, opening, k, front);
    }
    if (blocker) NB_TRY(report_walls(scene, opening, blocker, open / columns, error));
    warn_if_narrow(scene, opening);
    double cell = pow(scene->scale.spacing, scene->space.dimensions) / opening->pitch[opening->axis];
    opening->area =
        cell * (double)count * (opening->keys->round ? M_PI / 4 : 1) * (blocker ? unblocked / columns : 1);
    return NB_OK;
}

/* Gives the area, and the width at the level. The lines are steps, so they are scaled to the true area. */
static double wet_part(const NbOpening *opening, double level, double *width) {
    double wet = 0, whole = 0, cut = 0;
    for (const NbFaceLine *line = opening->lines; line < opening->lines + opening->device.lines; line++) {
        wet += nb_clamp(level - line->foot, 0, line->top - line->foot);
        whole += line->top - line->foot;
        cut += level > line->foot && level <= line->top;
    }
    *width = cut * opening->area / whole;
    return wet / whole * opening->area;
}

double nb_section_area(const NbOpening *opening, double level) {
    return isnan(level) || !opening->is_upright ? opening->area : wet_part(opening, level, &(double){0});
}

double nb_section_foot(const NbOpening *opening) {
    double foot = INFINITY;
    for (const NbFaceLine *line = opening->lines; line < opening->lines + opening->device.lines; line++) {
        if (line->top > line->foot) foot = fmin(foot, line->foot);
    }
    return foot;
}

double nb_section_least_level(const NbScene *scene, const NbOpening *opening) {
    return nb_section_foot(opening) + opening->pitch[scene->space.dimensions - 1];
}

/* Where the Froude number is 1, so that Q^2 width = g area^3. */
double nb_section_critical_level(const NbScene *scene, const NbOpening *opening, double discharge) {
    double low = nb_section_foot(opening), high = opening->face.max[scene->space.dimensions - 1];
    while (high - low > 0.01 * scene->scale.spacing) {
        double middle = (low + high) / 2, width = 0, area = wet_part(opening, middle, &width);
        *(discharge * discharge * width > nb_opening_gravity(scene) * area * area * area ? &low : &high) =
            middle;
    }
    return high;
}
