#include "solids/joints/joint.h"

#include <string.h>

NbJointPose nb_joint_pose(const NbJoint *joint, const NbTransform *poses) {
    NbJointPose pose = {0};
    const double *centers[2];
    for (int end = 0; end < 2; end++) {
        const NbJointFrame *frame = &joint->frames[end];
        if (joint->ends[end] == NB_NO_SOLID) {
            centers[end] = frame->point;
            memcpy(pose.axes[end], frame->axes, sizeof frame->axes);
            continue;
        }
        const NbTransform *own = &poses[joint->ends[end]];
        double drawn[3];
        centers[end] = own->to;
        nb_subtract(frame->point, own->from, drawn);
        for (int row = 0; row < 3; row++) {
            pose.arms[end][row] = nb_dot(own->rotation[row], drawn);
            for (int k = 0; k < 3; k++) pose.axes[end][k][row] = nb_dot(own->rotation[row], frame->axes[k]);
        }
    }
    /* The centers go first, since on a map they are large. */
    for (int axis = 0; axis < 3; axis++)
        pose.offset[axis] =
            centers[0][axis] - centers[1][axis] - joint->lap[axis] + pose.arms[0][axis] - pose.arms[1][axis];
    return pose;
}

static NbTransform relative_rotation(const NbJointPose *pose) {
    NbTransform relative = {0};
    for (int k = 0; k < 9; k++)
        relative.rotation[k / 3][k % 3] = nb_dot(pose->axes[1][k / 3], pose->axes[0][k % 3]);
    return relative;
}

static void as_vector(const NbTransform *rotation, double turn[3]) {
    double quaternion[4];
    nb_transform_quaternion(rotation, quaternion);
    double angle = 2 * atan2(nb_normalize(quaternion + 1), quaternion[0]);
    for (int axis = 0; axis < 3; axis++) turn[axis] = angle * quaternion[axis + 1];
}

void nb_joint_turn(const NbJointPose *pose, double turn[3]) {
    NbTransform relative = relative_rotation(pose);
    as_vector(&relative, turn);
}

void nb_joint_turn_between(const NbJointPose *before, const NbJointPose *after, double turn[3]) {
    NbTransform from = relative_rotation(before), to = relative_rotation(after), change = {0};
    for (int k = 0; k < 9; k++)
        change.rotation[k / 3][k % 3] = nb_dot(to.rotation[k / 3], from.rotation[k % 3]);
    as_vector(&change, turn);
}

double nb_joint_swing(const NbJointPose *pose, double about[3]) {
    nb_cross(pose->axes[1][0], pose->axes[0][0], about);
    return atan2(nb_normalize(about), nb_dot(pose->axes[1][0], pose->axes[0][0]));
}

double nb_joint_position(int kind, const NbJointPose *pose, double near) {
    if (kind == NB_SLIDER) return nb_dot(pose->offset, pose->axes[1][0]);
    if (kind == NB_BALL) return nb_joint_swing(pose, (double[3]){0});
    if (kind == NB_FIXED) return 0;
    double angle =
        atan2(nb_dot(pose->axes[0][1], pose->axes[1][2]), nb_dot(pose->axes[0][1], pose->axes[1][1]));
    return angle + 2 * M_PI * rint((near - angle) / (2 * M_PI));
}

double nb_joint_error(const NbJoint *joint, const NbJointPose *pose) {
    double across[3], turn[3] = {0};
    nb_add_scaled(pose->offset, joint->type == NB_SLIDER ? -nb_dot(pose->offset, pose->axes[1][0]) : 0,
                  pose->axes[1][0], across);
    if (joint->type == NB_HINGE) nb_subtract(pose->axes[0][0], pose->axes[1][0], turn);
    if (joint->type == NB_SLIDER || joint->type == NB_FIXED) nb_joint_turn(pose, turn);
    return fmax(nb_length(across), joint->lever * nb_length(turn));
}
