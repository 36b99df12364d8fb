#include "unit.h"

#include "geometry/shell.h"

static const NbSpace space = {3, {{0, 0, 0}, {10, 10, 10}}, {NB_PERIODIC, NB_REMOVE, NB_REMOVE}, .radius = 1};

TEST(distances_reach_across_a_periodic_face) {
    NbPiece box = nb_piece_box(&space, (NbBox){{0, 0, 0}, {2, 2, 2}});
    assert_near(nb_piece_distance(&box, &space, (double[]){7, 6, 1}), 5, 1e-12);
    assert_near(nb_piece_distance(&box, &space, (double[]){1, 1.75, 1}), -0.25, 1e-12);
    NbPiece sphere = nb_piece_sphere(&space, (double[]){9.5, 5, 5}, 1);
    assert_near(nb_piece_distance(&sphere, &space, (double[]){0, 5, 5}), -0.5, 1e-12);
}

TEST(a_box_that_spans_a_period_has_no_ends) {
    NbPiece slab = nb_piece_box(&space, (NbBox){{-3, 0, 0}, {30, 4, 4}});
    assert_near(nb_piece_distance(&slab, &space, (double[]){-3, 2, 2}), -2, 1e-12);
    assert_near(nb_piece_side(&slab, 0) * nb_piece_side(&slab, 1) * nb_piece_side(&slab, 2), 160, 1e-12);
}

/* Each point must lie in one of the layers, and together they must fill the layers' volume. */
static void check_wall_particles(const NbPiece *piece, double volume) {
    const NbShell shell = {3, 3, 0.1};
    NbError error;
    NbPoints points = {0};
    size_t count = (size_t)nb_shell_count(&shell, piece);
    assert_ok(nb_shell_add_points(&shell, piece, 0, count, &points, &error));
    assert_int_equal(points.count, count);
    NbPoints part = {0};
    assert_ok(nb_shell_add_points(&shell, piece, count / 2, count - 7, &part, &error));
    assert_int_equal(part.count, count - 7 - count / 2);
    for (size_t k = 0; k < part.count; k++)
        assert_near(nb_distance(part.items[k].position, points.items[count / 2 + k].position), 0, 0);
    nb_points_free(&part);
    assert_near((double)points.count * 1e-3, volume, 2e-3);
    for (size_t k = 0; k < points.count; k++) {
        double layer = -nb_piece_distance(piece, &space, points.items[k].position) / shell.spacing - 0.5;
        assert_near(layer, nb_clamp(round(layer), 0, 2), 1e-9);
    }
    nb_points_free(&points);
}

TEST(shells_line_their_pieces) {
    NbPiece box = nb_piece_box(&space, (NbBox){{1, 1, 1}, {3, 2, 2.5}});
    check_wall_particles(&box, 2 * 1 * 1.5 - 1.4 * 0.4 * 0.9);
    NbPiece sphere = nb_piece_sphere(&space, (double[]){5, 5, 5}, 1);
    check_wall_particles(&sphere, 4 * M_PI / 3 * (1 - 0.7 * 0.7 * 0.7));
}

RUN_TESTS(cmocka_unit_test(distances_reach_across_a_periodic_face),
          cmocka_unit_test(a_box_that_spans_a_period_has_no_ends), cmocka_unit_test(shells_line_their_pieces))
