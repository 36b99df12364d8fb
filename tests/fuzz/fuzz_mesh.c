#include "fuzz.h"

#include "geometry/mesh.h"
#include "geometry/tree.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    NbError error = {""};
    NbTree tree = {0};
    NbMeshReport report;
    if (was_taken(nb_mesh_read(as_file(data, size), &tree.triangles, &error), &error) &&
        was_taken(nb_mesh_repair(&tree.triangles, 0.01, &report, &error), &error) &&
        tree.triangles.count > 0 && was_taken(nb_tree_build(&tree, &error), &error)) {
        const double point[3] = {0.1, 0.05, 0.02};
        require(nb_tree_nearest(&tree, point, false, 1).distance >= 0);
        nb_tree_encloses(&tree, point);
    }
    nb_tree_free(&tree);
    return 0;
}
