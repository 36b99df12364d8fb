#include "models/sph/kernel.h"

double nb_kernel_weight(double radii) {
    return radii < 1 ? NB_KERNEL_WEIGHT(1 - radii * radii, 1 - radii) : 0;
}

double nb_kernel_slope(double radii) {
    return radii < 1 ? NB_KERNEL_SLOPE(1 - radii * radii, radii) : 0;
}

double nb_kernel_gradient(const NbScene *scene) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    int dimensions = scene->space.dimensions;
    double integral =
        pow(2 * sph->smoothing, dimensions) * (dimensions == 2 ? NB_KERNEL_AREA : NB_KERNEL_VOLUME);
    return 20 / (integral * 2 * nb_smoothing_length(sph));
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
