#include "models/sph/kernel.h"

double nb_wendland(double radii) {
    return pow(1 - radii, 4) * (4 * radii + 1);
}

double nb_kernel_gradient(const NbScene *scene) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    int dimensions = scene->space.dimensions;
    double own_weight =
        (dimensions == 2 ? 7 / (4 * M_PI) : 21 / (16 * M_PI)) / pow(sph->smoothing, dimensions);
    return 20 * own_weight / (2 * nb_smoothing_length(sph));
}

double nb_lattice_sum(const NbScene *scene, double (*term)(double radii, int row)) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    int reach = (int)(2 * sph->smoothing), layers = scene->space.dimensions == 3 ? reach : 0;
    double sum = 0;
    for (int z = -layers; z <= layers; z++) {
        for (int y = -reach; y <= reach; y++) {
            for (int x = -reach; x <= reach; x++) {
                double r = fmin(sqrt(x * x + y * y + z * z) / (2 * sph->smoothing), 1);
                sum += term(r, y);
            }
        }
    }
    return sum;
}
