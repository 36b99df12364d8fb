/* Greedy meshing, a plane at a time. */
#include "geometry/terrain/faces.h"

#include "base/reserve.h"

#include <stdlib.h>
#include <string.h>

/* In a plane's mask, with the material. */
enum { FACES_UP = 0x80 };

typedef struct {
    const NbVoxels *voxels;
    bool by_material;
    int axis;
    int along, across; /* the mask's axes, the one that is nearer in memory first */
    size_t strides[3];
    uint8_t *mask;
} Sweep;

static void fill_mask(const Sweep *sweep, size_t plane) {
    const size_t *size = sweep->voxels->size;
    size_t step = sweep->strides[sweep->along], back = sweep->strides[sweep->axis],
           width = size[sweep->along];
    bool has_below = plane > 0, has_above = plane < size[sweep->axis];
    const uint8_t *materials = sweep->voxels->materials;
    for (size_t row = 0; row < size[sweep->across]; row++) {
        uint8_t *mask = sweep->mask + row * width;
        for (size_t k = 0, at = plane * back + row * sweep->strides[sweep->across]; k < width;
             k++, at += step) {
            uint8_t below = has_below ? materials[at - back] : 0, above = has_above ? materials[at] : 0;
            uint8_t material = sweep->by_material ? below | above : NB_STONE;
            mask[k] = !below == !above ? 0 : (uint8_t)(material | (below ? FACES_UP : 0));
        }
    }
}

static NbStatus add_face(NbFaces *faces, NbFace face, NbError *error) {
    if (!NB_RESERVE(faces->items, faces->capacity, faces->count + 1)) return nb_fail_memory(error);
    faces->items[faces->count++] = face;
    return NB_OK;
}

/* Takes the widest run from here, and then as many rows like it as there are. */
static NbFace take_face(const Sweep *sweep, size_t plane, size_t at) {
    size_t width = sweep->voxels->size[sweep->along], rows = sweep->voxels->size[sweep->across];
    size_t column = at % width, row = at / width, wide = 1, high = 1;
    uint8_t *start = sweep->mask + at, kind = *start;
    while (column + wide < width && start[wide] == kind) wide++;
    for (; row + high < rows && memcmp(start, start + high * width, wide) == 0; high++)
        memset(start + high * width, 0, wide);
    memset(start, 0, wide);
    NbFace face = {
        .axis = (uint8_t)sweep->axis, .material = kind & (FACES_UP - 1), .faces_up = kind & FACES_UP};
    face.corner[sweep->axis] = (uint16_t)plane;
    face.corner[sweep->along] = (uint16_t)column;
    face.corner[sweep->across] = (uint16_t)row;
    bool in_order = sweep->along == (sweep->axis + 1) % 3;
    face.sides[!in_order] = (uint16_t)wide;
    face.sides[in_order] = (uint16_t)high;
    return face;
}

static NbStatus sweep_planes(const Sweep *sweep, size_t area, NbFaces *faces, NbError *error) {
    for (size_t plane = 0; plane <= sweep->voxels->size[sweep->axis]; plane++) {
        fill_mask(sweep, plane);
        for (size_t at = 0; at < area; at++) {
            if (sweep->mask[at]) NB_TRY(add_face(faces, take_face(sweep, plane, at), error));
        }
    }
    return NB_OK;
}

NbStatus nb_faces_find(NbFaces *faces, const NbVoxels *voxels, bool by_material, NbError *error) {
    const size_t *size = voxels->size;
    NbStatus status = NB_OK;
    for (int axis = 0; axis < 3 && status == NB_OK; axis++) {
        size_t area = nb_voxel_count(voxels) / size[axis];
        Sweep sweep = {voxels,
                       by_material,
                       axis,
                       axis == 0,
                       axis == 2 ? 1 : 2,
                       {1, size[0], size[0] * size[1]},
                       calloc(area + 1, 1)};
        status = sweep.mask ? sweep_planes(&sweep, area, faces, error) : nb_fail_memory(error);
        free(sweep.mask);
    }
    return status;
}
