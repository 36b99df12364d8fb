#include "geometry/ground.h"

NbBox nb_ground_domain(const NbBody *body) {
    const NbSpace *space = body->space;
    NbBox domain = space->box, own = NB_EMPTY_BOX;
    for (int axis = 0; axis < 3; axis++) {
        if (space->boundary[axis] != NB_OPEN && !nb_space_periodic(space, axis)) continue;
        domain.min[axis] = -10 * NB_LARGEST;
        domain.max[axis] = 10 * NB_LARGEST;
    }
    for (int k = 0; k < 8; k++) {
        double corner[3];
        nb_box_corner(&domain, k, corner);
        if (body->placed) nb_transform_undo(&body->placement, corner, corner);
        nb_box_include(&own, corner);
    }
    return own;
}

NbBox nb_ground_in_play(const NbBody *body) {
    NbBox box = nb_ground_domain(body);
    for (int axis = 0; axis < 3; axis++) {
        box.min[axis] -= 2 * nb_ground_exact_to(body);
        box.max[axis] += 2 * nb_ground_exact_to(body);
    }
    return box;
}

NbStatus nb_ground_require_3d(const NbBody *body, NbError *error) {
    if (body->space->dimensions == 3) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "type is %s, which is 3D; in 2D use a polygon",
                   body->kind->table.name);
}

NbStatus nb_ground_require_in_play(const NbBody *body, const char *advice, NbError *error) {
    NbBox domain = nb_ground_domain(body);
    const NbBox *own = &body->bounds;
    if (own->min[0] < domain.max[0] && own->max[0] > domain.min[0] && own->min[1] < domain.max[1] &&
        own->max[1] > domain.min[1])
        return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "type is %s, and it spans %s to %s, outside the domain. %s",
                   body->kind->table.name, nb_point(own->min, 2).text, nb_point(own->max, 2).text, advice);
}

void nb_ground_find_endless(const NbBody *body, bool endless[3][2]) {
    NbBox domain = nb_ground_domain(body);
    double rounding = 1e-3 * body->shell.spacing;
    for (int axis = 0; axis < 3; axis++) {
        endless[axis][0] = body->bounds.min[axis] < domain.min[axis] + rounding;
        endless[axis][1] = body->bounds.max[axis] > domain.max[axis] - rounding && axis < 2;
    }
}

NbStatus nb_ground_check_faces(const NbBody *body, const NbBuildContext *build, NbError *error) {
    for (int axis = 0; axis < 3; axis++) {
        double length = body->bounds.max[axis] - body->bounds.min[axis],
               side = nb_space_side(body->space, axis);
        if (length <= side + 1e-3 * body->shell.spacing) continue;
        if (nb_space_periodic(body->space, axis))
            return nb_fail(error, NB_BAD_INPUT,
                           "type is %s, and it is %.15g long along %c, where the period is %.15g; crop it, "
                           "or lengthen the domain",
                           body->kind->table.name, length, nb_axis_name(axis), side);
        if (body->space->boundary[axis] == NB_OPEN && axis < 2)
            nb_text_add(build->notes,
                        "%s: the domain is open along %c, so all %.6g m of the land count; with \"remove\" "
                        "only %.6g would\n",
                        build->label, nb_axis_name(axis), length, side);
    }
    return NB_OK;
}
