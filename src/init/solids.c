/* Solids, and the wall particles that stand for them. */
#include "init/stages.h"

#include "geometry/shell.h"

static const NbKey keys[] = {
    {NB_KEY(NbSolid, name, TEXT), .help = "a label for messages"},
    {NB_KEY(NbSolid, shape, VARIANT), .required = true, .variants = nb_shape_tables, .help = "its shape"},
    {NB_KEY(NbSolid, slip, CHOICE), .preset = "\"free\"", .choices = NB_NAMES("free"),
     .help = "how the fluid moves along it"},
    {0}};

const NbTable nb_solid_table = {NULL, keys, sizeof(NbSolid)};

static NbShell shell_of(const NbScene *scene) {
    double spacing = scene->scale.spacing;
    return (NbShell){scene->space.dimensions, (int)ceil(scene->space.radius / spacing - 1e-9), spacing};
}

NbStatus nb_solids_plan(NbScene *scene, double *count, NbError *error) {
    *count = 0;
    if (scene->solids.count == 0) return NB_OK;
    if (!nb_scene_is_fluid(scene)) {
        return nb_fail(error, NB_BAD_INPUT,
                       "solids need a fluid model; remove them, and use domain.boundary");
    }
    size_t most = scene->solids.count * NB_MAX_SHAPE_PIECES;
    scene->pieces.items = nb_arena_allocate(&scene->arena, most, sizeof(NbPiece));
    scene->piece_solid = nb_arena_allocate(&scene->arena, most, sizeof(size_t));
    if (!scene->pieces.items || !scene->piece_solid) return nb_fail_memory(error);

    NbShell shell = shell_of(scene);
    for (size_t index = 0; index < scene->solids.count; index++) {
        const NbSolid *solid = (const NbSolid *)scene->solids.items + index;
        NbError cause;
        if (nb_shape_check(&solid->shape, shell.dimensions, &cause) != NB_OK) {
            return nb_fail(error, NB_BAD_INPUT, "solids.%zu.shape.%s", index, cause.message);
        }
        NbPiece *pieces = scene->pieces.items + scene->pieces.count;
        size_t added = nb_shape_solid_pieces(&solid->shape, &scene->space, &shell, pieces);
        for (size_t k = 0; k < added; k++) {
            *count += nb_shell_count(&shell, &pieces[k]);
            scene->piece_solid[scene->pieces.count++] = index;
        }
    }
    return NB_OK;
}

NbStatus nb_solids_fill(NbScene *scene, NbError *error) {
    NbPoints *points = &scene->points[NB_SOLID];
    NbShell shell = shell_of(scene);
    NbPieces earlier = {scene->pieces.items, 0};
    for (size_t k = 0; k < scene->pieces.count; k++) {
        size_t solid = scene->piece_solid[k], first = points->count, kept = first;
        while (scene->piece_solid[earlier.count] < solid) earlier.count++;
        NB_TRY(nb_shell_add_points(&shell, &scene->pieces.items[k], points, error));

        /* Where solids overlap, two layers of particles would push twice as hard. */
        for (size_t p = first; p < points->count; p++) {
            NbPoint point = points->items[p];
            point.species = (int32_t)solid;
            if (nb_pieces_distance(earlier, &scene->space, point.position) > 0) points->items[kept++] = point;
        }
        points->count = kept;
    }
    return NB_OK;
}

const NbSolid *nb_solid_around(const NbScene *scene, const double point[3]) {
    for (size_t k = 0; k < scene->pieces.count; k++) {
        if (nb_piece_distance(&scene->pieces.items[k], &scene->space, point) >= 0) continue;
        return (const NbSolid *)scene->solids.items + scene->piece_solid[k];
    }
    return NULL;
}
