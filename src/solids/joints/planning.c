#include "solids/joints/planning.h"

#include "base/limits.h"

#include <string.h>

/* In spacings: a joint that the snapshot's poses fit this well goes on as it was. */
#define STILL_HOLDS 0.01

/* In spacings and in radians: two hinges that are this near one line are meant to be on it. */
#define SAME_LINE 0.1
#define SAME_AXIS 0.005

static const NbKey keys[] = {
    {NB_KEY(NbJoint, name, TEXT), .help = "a label for messages and probes"},
    {NB_KEY(NbJoint, type, CHOICE), .required = true, .choices = NB_NAMES("hinge", "slider", "ball", "fixed"),
     .help = "how it lets the solid move"},
    {NB_KEY(NbJoint, solid, TEXT), .required = true, .help = "the name of a free solid"},
    {NB_KEY(NbJoint, to_solid, TEXT),
     .help = "the name of the solid that it is joined to; by default the ground"},
    {NB_KEY(NbJoint, at, VECTOR), NB_ANY_SIGN,
     .help = "where it is; for a slider or a fixed joint by default the center of mass"},
    {NB_KEY(NbJoint, axis, VECTOR), NB_ANY_SIGN, .help = "that it turns about, or slides along"},
    {NB_KEY(NbJoint, min, NUMBER), NB_ANY_SIGN, .help = "its lowest position: degrees, or a slider's meters"},
    {NB_KEY(NbJoint, max, NUMBER), NB_ANY_SIGN, .help = "and its highest"},
    {NB_KEY(NbJoint, stiffness, NUMBER), .preset = "0", NB_NOT_NEGATIVE,
     .help = "of its spring: N m for a radian, or a slider's N/m"},
    {NB_KEY(NbJoint, rest, NUMBER), .preset = "0", NB_ANY_SIGN,
     .help = "the position at which the spring is relaxed"},
    {NB_KEY(NbJoint, damping, NUMBER), .preset = "0", NB_NOT_NEGATIVE,
     .help = "of its damper: N m s for a radian, or a slider's N s/m"},
    {NB_KEY(NbJoint, contact, CHOICE), .preset = "\"auto\"", .choices = NB_NAMES("auto", "on", "off"),
     .help = "whether the two solids can touch; by default not if both are free"},
    {0}};

const NbTable nb_joint_table = {NULL, keys, sizeof(NbJoint)};

/* ---- Keys. A message starts with the one at fault. ---- */

static NbStatus find_ends(const NbScene *scene, NbJoint *joint, NbError *error) {
    joint->ends[1] = NB_NO_SOLID;
    NB_TRY(nb_find_rigid_solid(scene, "solid", joint->solid, &joint->ends[0], error));
    if (joint->to_solid)
        NB_TRY(nb_find_rigid_solid(scene, "to_solid", joint->to_solid, &joint->ends[1], error));
    if (joint->ends[0] == joint->ends[1])
        return nb_fail(error, NB_BAD_INPUT, "to_solid is the same as solid; name another");
    const NbSolidKeys *solids = scene->solid_keys.items;
    if (solids[joint->ends[0]].free) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT, "solid is \"%s\", which is not free; %s", nb_excerpt(joint->solid).text,
        joint->to_solid && solids[joint->ends[1]].free ? "swap it with to_solid" : "give it \"free\": true");
}

static const char *find_wrong_place(const NbJoint *joint, int dimensions) {
    int kind = nb_joint_kind(joint, dimensions);
    if (!joint->at.components && (kind == NB_HINGE || kind == NB_BALL))
        return "at is needed: the point that the solid turns about";
    if (!joint->axis.components && kind == NB_SLIDER)
        return "axis is needed: the direction that it slides in";
    if (!joint->axis.components && kind == NB_HINGE && dimensions == 3)
        return "axis is needed: the direction of the line that the solid turns about";
    if (joint->axis.components && kind == NB_HINGE && dimensions == 2)
        return "axis is for a slider in 2D, where a solid can only turn in the plane; remove it";
    if (joint->axis.components && !(nb_length(joint->axis.at) > 1e-100))
        return "axis is zero; give a direction";
    return NULL;
}

static NbStatus check_travel(const NbJoint *joint, int dimensions, NbError *error) {
    int kind = nb_joint_kind(joint, dimensions);
    const char *stray = !isnan(joint->min)     ? "min"
                        : joint->rest != 0     ? "rest"
                        : kind == NB_BALL      ? NULL
                        : !isnan(joint->max)   ? "max"
                        : joint->stiffness > 0 ? "stiffness"
                        : joint->damping > 0   ? "damping"
                                               : NULL;
    if (stray && (kind == NB_BALL || kind == NB_FIXED))
        return nb_fail(error, NB_BAD_INPUT, "%s is for a hinge or a slider; remove it", stray);
    if (kind == NB_BALL && (joint->max <= 0 || joint->max >= 180))
        return nb_fail(error, NB_BAD_INPUT,
                       "max is %g; expected a ball's swing, above 0 and below 180 degrees", joint->max);
    if (joint->min >= joint->max)
        return nb_fail(error, NB_BAD_INPUT, "max is %g; expected more than min, %g", joint->max, joint->min);
    if (joint->rest != 0 && joint->stiffness == 0)
        return nb_fail(error, NB_BAD_INPUT, "rest is for a spring; give a stiffness, or remove it");
    return NB_OK;
}

static NbStatus check_keys(const NbScene *scene, NbJoint *joint, NbError *error) {
    NB_TRY(find_ends(scene, joint, error));
    const char *wrong = find_wrong_place(joint, scene->space.dimensions);
    if (wrong) return nb_fail(error, NB_BAD_INPUT, "%s", wrong);
    if (joint->type == NB_FIXED && joint->contact == NB_CONTACT_ON)
        return nb_fail(error, NB_BAD_INPUT,
                       "contact is on, but a fixed joint's solids move as one; remove it");
    return check_travel(joint, scene->space.dimensions, error);
}

void nb_joints_plan(NbScene *scene, NbProblems *problems) {
    NbError error;
    if (scene->joints.count > NB_MAX_JOINTS)
        nb_problems_note(problems,
                         nb_fail(&error, NB_BAD_INPUT, "joints has %zu items; expected at most %d",
                                 scene->joints.count, NB_MAX_JOINTS),
                         &error);
    for (size_t k = 0; k < scene->joints.count && !problems->full; k++) {
        NbStatus status = check_keys(scene, nb_joint_at(scene, k), &error);
        if (status != NB_OK) nb_error_extend_path(&error, "joints.%zu", k);
        nb_problems_note(problems, status, &error);
    }
}

/* ---- Frames ---- */

/* A solid beyond a periodic face is joined where an image of the point lies on it. */
static void move_to_image(const NbScene *scene, const double center[3], double reach, double point[3]) {
    double offset[3];
    nb_space_offset(&scene->space, center, point, offset);
    for (int axis = 0; axis < 3 && nb_distance(center, point) > reach && nb_length(offset) <= reach; axis++) {
        double side = nb_space_side(&scene->space, axis);
        if (nb_space_periodic(&scene->space, axis))
            point[axis] -= side * rint((point[axis] - center[axis]) / side);
    }
}

/* `poses` are those that `at` and `axis` are meant for; NULL for the solids as they are drawn. */
static void draw_frames(const NbScene *scene, NbJoint *joint, const NbTransform *poses) {
    int kind = nb_joint_kind(joint, scene->space.dimensions);
    const double *center = poses ? poses[joint->ends[0]].to : scene->solids[joint->ends[0]].motion.center;
    NbJointFrame frame = {.axes = {{0, 0, 1}}};
    memcpy(frame.point, joint->at.components ? joint->at.at : center, sizeof frame.point);
    if (joint->axis.components && kind != NB_FIXED)
        memcpy(frame.axes[0], joint->axis.at, sizeof frame.axes[0]);
    else if (kind == NB_BALL && nb_distance(center, frame.point) > 0.01 * scene->scale.spacing)
        nb_subtract(center, frame.point, frame.axes[0]);
    nb_normalize(frame.axes[0]);
    nb_find_across(frame.axes[0], frame.axes[1], frame.axes[2]);

    memset(joint->lap, 0, sizeof joint->lap);
    joint->lever = 0;
    for (int end = 0; end < 2; end++) {
        NbJointFrame *own = &joint->frames[end];
        size_t index = joint->ends[end];
        *own = frame;
        const NbMotion *motion = index == NB_NO_SOLID ? NULL : &scene->solids[index].motion;
        if (motion) move_to_image(scene, poses ? poses[index].to : motion->center, motion->reach, own->point);
        nb_add_scaled(joint->lap, end ? -1 : 1, own->point, joint->lap);
        if (motion && poses) {
            NbTransform turn = {0};
            memcpy(turn.rotation, poses[index].rotation, sizeof turn.rotation);
            nb_transform_undo(&poses[index], own->point, own->point);
            for (int k = 0; k < 3; k++) nb_transform_undo(&turn, own->axes[k], own->axes[k]);
        }
        if (motion && motion->is_free)
            joint->lever = fmax(joint->lever, motion->reach + nb_distance(own->point, motion->center));
    }
}

/* Coordinates are typed to a few digits, and two hinges that are out of line by so little would jam. */
static void align_hinge(const NbScene *scene, NbJoint *joint) {
    for (const NbJoint *other = nb_joint_at(scene, 0); other < joint && joint->type == NB_HINGE; other++) {
        int first = other->ends[0] != joint->ends[0];
        if (other->type != NB_HINGE || other->ends[first] != joint->ends[0] ||
            other->ends[!first] != joint->ends[1])
            continue;
        const NbJointFrame *line = &other->frames[first];
        double offset[3], across[3], tilt[3];
        nb_subtract(joint->frames[0].point, line->point, offset);
        nb_cross(offset, line->axes[0], across);
        nb_cross(joint->frames[0].axes[0], line->axes[0], tilt);
        if (nb_length(across) > SAME_LINE * scene->scale.spacing || nb_length(tilt) > SAME_AXIS) continue;
        double along = nb_dot(offset, line->axes[0]), sign = nb_dot(joint->frames[0].axes[0], line->axes[0]);
        for (int end = 0; end < 2; end++) {
            NbJointFrame *own = &joint->frames[end];
            *own = other->frames[end != first];
            nb_add_scaled(own->point, along, own->axes[0], own->point);
            for (int k = 0; k < 2 && sign < 0; k++) nb_subtract((double[3]){0}, own->axes[k], own->axes[k]);
        }
        for (int axis = 0; axis < 3; axis++) joint->lap[axis] = first ? -other->lap[axis] : other->lap[axis];
        return;
    }
}

/* ---- The start ---- */

/* Only a 2D snapshot counts a solid's whole turns. */
static double likely_angle(const NbScene *scene, const NbJoint *joint) {
    double degrees = isnan(joint->min + joint->max) ? joint->rest : (joint->min + joint->max) / 2;
    bool is_carried = false;
    double turned = 0;
    for (int end = 0; end < 2 && joint->ends[end] != NB_NO_SOLID; end++) {
        const NbSolidState *state = scene->solids[joint->ends[end]].carried;
        is_carried |= state != NULL;
        if (state) turned += end ? -state->angle : state->angle;
    }
    return (!is_carried || scene->space.dimensions == 2 ? turned : degrees) * M_PI / 180;
}

static NbStatus start_joint(NbScene *scene, size_t index, const NbTransform *poses, NbError *error) {
    NbJoint *joint = nb_joint_at(scene, index);
    double slack = STILL_HOLDS * scene->scale.spacing, unit = nb_joint_unit(joint);
    draw_frames(scene, joint, NULL);
    align_hinge(scene, joint);
    NbJointPose pose = nb_joint_pose(joint, poses);
    if (nb_joint_error(joint, &pose) <= slack) {
        joint->start = nb_joint_position(nb_joint_kind(joint, scene->space.dimensions), &pose,
                                         likely_angle(scene, joint));
    } else {
        draw_frames(scene, joint, poses);
        align_hinge(scene, joint);
        nb_text_add(
            &scene->notes,
            "%s is made where the snapshot left its solids, which it did not join; its position counts "
            "from there\n",
            nb_joint_label(scene, index).text);
    }
    if (joint->type != NB_SLIDER) slack /= joint->lever;
    bool is_low = joint->start < joint->min * unit - slack;
    if (!is_low && !(joint->start > joint->max * unit + slack)) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "joints.%zu.%s is %g, but the joint starts at %.4g; its position counts from where the solids "
        "are drawn",
        index, is_low ? "min" : "max", is_low ? joint->min : joint->max,
        fabs(joint->start) < slack ? 0 : joint->start / unit);
}

/* The speed that a spring which starts wound up gives the lighter solid, within the limits and against the
 * damper. */
static double release_speed(const NbScene *scene, const NbJoint *joint) {
    double unit = nb_joint_unit(joint), wound = joint->start - joint->rest * unit;
    double left = fmax(fmin(joint->rest, joint->max), joint->min) * unit - joint->rest * unit, speed = 0;
    double energy = fmax(joint->stiffness * (wound * wound - left * left), 0) / 2;
    for (int end = 0; end < 2 && joint->ends[end] != NB_NO_SOLID && energy > 0; end++) {
        const NbSolid *solid = &scene->solids[joint->ends[end]];
        if (!solid->motion.is_free) continue;
        const NbJointFrame *frame = &joint->frames[end];
        double arm[3], moment[3], inertia = solid->rigid.mass;
        if (joint->type != NB_SLIDER) {
            NbMatrix about_joint = solid->rigid.inertia;
            nb_subtract(frame->point, solid->motion.center, arm);
            nb_inertia_add(&about_joint, solid->rigid.mass, arm);
            nb_matrix_times(&about_joint, frame->axes[0], moment);
            inertia = nb_dot(frame->axes[0], moment);
        }
        speed =
            fmax(speed, fmin(sqrt(2 * energy / inertia), joint->stiffness * fabs(wound) / joint->damping));
    }
    return joint->type == NB_SLIDER ? speed : speed * joint->lever;
}

/* A pendulum may hang on a weightless arm, so only a point that is far from everything is in doubt. */
static void warn_if_astray(NbScene *scene, size_t index) {
    const NbJoint *joint = nb_joint_at(scene, index);
    const NbBox *domain = &scene->space.box;
    if (!joint->at.components || sqrt(nb_box_gap_squared(domain, joint->at.at)) <= nb_box_diagonal(domain))
        return;
    nb_text_add(
        &scene->warnings,
        "%s: at is %s, far outside the domain; it counts from the domain's origin, not from the solid\n",
        nb_joint_label(scene, index).text, nb_point(joint->at.at, scene->space.dimensions).text);
}

NbStatus nb_joints_place(NbScene *scene, NbError *error) {
    if (scene->joints.count == 0) return NB_OK;
    NbTransform *poses = nb_arena_allocate(&scene->arena, scene->solid_count, sizeof *poses);
    if (!poses) return nb_fail_memory(error);
    for (size_t k = 0; k < scene->solid_count; k++) poses[k] = nb_solid_start_pose(&scene->solids[k]);
    for (size_t k = 0; k < scene->joints.count; k++) {
        NB_TRY(start_joint(scene, k, poses, error));
        warn_if_astray(scene, k);
        double speed = release_speed(scene, nb_joint_at(scene, k));
        if (speed <= scene->driven_speed) continue;
        scene->driven_speed = speed;
        nb_text_add(&scene->notes, "%s starts with its spring wound up, which may give a speed of %.2g m/s\n",
                    nb_joint_label(scene, k).text, speed);
    }
    return NB_OK;
}
