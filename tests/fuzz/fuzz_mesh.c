#include "fuzz.h"

#include "geometry/cavities.h"
#include "geometry/mesh.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    NbError error = {""};
    NbTree tree = {0};
    NbTriangles surface = {0};
    NbArena arena = {0};
    NbMeshReport report;
    if (was_taken(nb_mesh_read(as_file(data, size), &tree.triangles, &error), &error) &&
        was_taken(nb_mesh_repair(&tree.triangles, 0.01, &report, &arena, &error), &error) &&
        tree.triangles.count > 0 && was_taken(nb_tree_prepare(&tree, &error), &error)) {
        double volume = 0, area = 0;
        report.parts.tree = &tree;
        require(nb_tree_nearest(&tree, (double[]){0.1, 0.05, 0.02}, false, 1).distance >= 0);
        if (was_taken(nb_parts_find_cavities(&report.parts, &(NbCavityGuesses){0}, &arena, &error), &error))
            was_taken(nb_parts_unite(&report.parts, &surface, &volume, &area, &error), &error);
    }
    nb_triangles_free(&surface);
    nb_tree_free(&tree);
    nb_arena_free(&arena);
    return 0;
}
