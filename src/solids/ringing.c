#include "solids/ringing.h"

/* A motion is a velocity and then a spin. */
enum { WAYS = 6, POWER_ROUNDS = 64 };

/* Twice the kinetic energy of the layer is motion^T at motion. */
typedef struct {
    double at[WAYS][WAYS];
} Layer;

/* The speed along the normal is linear over a face, so these points give its square exactly. */
static void add_face(Layer *layer, const NbTriangle *face, int dimensions, const double center[3],
                     double mass) {
    static const double weights[2][3][3] = {{{0.7886751346, 0.2113248654}, {0.2113248654, 0.7886751346}},
                                            {{0.5, 0.5, 0}, {0, 0.5, 0.5}, {0.5, 0, 0.5}}};
    double push[WAYS], share = mass * nb_triangle_normal(face, dimensions, push) / dimensions;
    for (int point = 0; point < dimensions; point++) {
        double arm[3] = {-center[0], -center[1], -center[2]};
        for (int corner = 0; corner < dimensions; corner++)
            nb_add_scaled(arm, weights[dimensions - 2][point][corner], face->corner[corner], arm);
        nb_cross(arm, push, push + 3);
        for (int k = 0; k < WAYS * WAYS; k++)
            layer->at[k / WAYS][k % WAYS] += share * push[k / WAYS] * push[k % WAYS];
    }
}

static double dot_of_ways(const double *a, const double *b) {
    return nb_dot(a, b) + nb_dot(a + 3, b + 3);
}

/* The largest eigenvalue of the layer's inertia over the solid's, by the power method. A solid may turn to
 * face any axis, so locks along some of them do not count. */
static double largest_share(const Layer *layer, const NbRigid *rigid, double reach) {
    NbMatrix inverse = nb_matrix_inverse(rigid->inertia, rigid->fixed_about);
    double mobility = rigid->fixed_along == NB_ALL_AXES ? 0 : 1 / rigid->mass, share = 0;
    double motion[WAYS] = {reach, 0.83 * reach, 0.61 * reach, 0.47, 0.71, 0.97};
    for (int round = 0; round < POWER_ROUNDS; round++) {
        double impulse[WAYS];
        for (int k = 0; k < WAYS; k++) impulse[k] = dot_of_ways(layer->at[k], motion);
        double before = dot_of_ways(impulse, motion);
        for (int axis = 0; axis < 3; axis++) motion[axis] = mobility * impulse[axis];
        nb_matrix_times(&inverse, impulse + 3, motion + 3);
        double after = dot_of_ways(impulse, motion);
        if (!(before > 0 && after > 0)) return 0;
        share = after / before;
        for (int k = 0; k < WAYS; k++) motion[k] /= share;
    }
    return share;
}

NbStatus nb_pushed_mass_ratio(const NbSolid *solid, double layer, double *ratio, NbError *error) {
    NbTriangles surface = {0};
    Layer pushed = {0};
    nb_body_add_surface(&solid->body, &surface);
    for (size_t k = 0; k < surface.count; k++)
        add_face(&pushed, &surface.items[k], solid->body.space->dimensions, solid->motion.center, layer);
    *ratio = 1 / largest_share(&pushed, &solid->rigid, solid->motion.reach);
    bool failed = surface.failed;
    nb_triangles_free(&surface);
    return failed ? nb_fail_memory(error) : NB_OK;
}
