"""nbsim terrain: its voxels, its files and its messages."""

import json
import zlib
from collections import Counter

import h5py
import numpy as np
import pytest
from scipy import ndimage
from terrain_reference import automaton, generate

# All of it underground, with nothing kept from the caves.
BARE = {"relief": {"height": 1e4}, "meshes": []}
UNCOVERED = {"roof": 0, "wall": 0}


def make(nbsim, keys, **options):
    path = nbsim.write(keys)
    result = nbsim("terrain", path, "--output", path.with_suffix(""), **options)
    result.folder = path.with_suffix("")
    return result


def voxels_of(result):
    with h5py.File(result.folder / "terrain.hdf") as file:
        return file["grid/material"][:]


SIZES = [[101, 37, 150], [1, 1, 1], [1, 40, 9], [70, 1, 9], [33, 20, 1], [64, 3, 3]]


@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize(("birth", "survival"), [(14, 13), ([0, 4, 9, 13, 26], [1, 2, 11, 12, 26])])
def test_the_automaton_equals_scipy_s(nbsim, loops, size, birth, survival):
    def hollow(rounds):
        caves = UNCOVERED | {
            "birth": birth,
            "survival": survival,
            "rounds": rounds,
            "fill": 0.5,
            "contrast": 2,
        }
        return voxels_of(make(nbsim, BARE | {"size": size, "caves": caves}, env={"NBSIM_LOOPS": loops})) == 0

    assert (hollow(3) == automaton(hollow(0), birth, survival, 3)).all()


@pytest.mark.quick_cases("vector-[90, 50, 40]")
@pytest.mark.sanitized
@pytest.mark.parametrize(
    "keys",
    [{"size": size} for size in SIZES]
    + [
        {
            "size": [90, 50, 40],
            "seed": 4000000000,
            "relief": {"valley": 12, "fall": -9, "octaves": 12, "roughness": 0.7, "scale": 30},
            "soil": {"depth": 1, "variation": 5},
            "caves": {"entrances": 0.4, "wall": 5, "scale": 7},
        }
    ],
    ids=lambda keys: str(keys["size"]),
)
def test_every_voxel_equals_the_reference(nbsim, loops, keys):
    result = make(nbsim, keys | {"meshes": []}, env={"NBSIM_LOOPS": loops})
    with h5py.File(result.folder / "terrain.hdf") as file:
        assert file["grid/material"].dtype == np.uint8
        assert np.array_equal(file["grid/material"], generate(json.loads(file.attrs["json"])))


def test_a_seed_keeps_its_voxels(nbsim):
    """Scenarios and checkpoints hold only the keys, so this may never change."""
    assert zlib.crc32(voxels_of(make(nbsim, {"size": [101, 37, 50], "seed": 7, "meshes": []}))) == 3387822321


def test_more_voxels_than_the_device_returns_at_once(nbsim):
    voxels = voxels_of(
        make(nbsim, {"size": [1001, 263, 257], "relief": {"height": 255}, "caves": {"fill": 0}, "meshes": []})
    )
    assert ((voxels == 1).sum(axis=0) == 1).all()
    assert (np.diff(voxels.view(np.int8), axis=0) <= 0).all()


@pytest.mark.parametrize("size", [[64, 64, 32], [128, 128, 64], [200, 200, 128]], ids=str)
def test_the_usual_land_has_hills_soil_and_caves_that_join(nbsim, size):
    voxels = voxels_of(make(nbsim, {"size": size, "meshes": []}))
    under = np.maximum.accumulate(voxels[::-1] > 0)[::-1]
    air, _ = ndimage.label(voxels == 0)
    caves = air[under & (voxels == 0)]
    assert 0.1 < len(caves) / under.sum() < 0.4
    assert (caves == air[-1, 0, 0]).mean() > 0.8
    assert (voxels == 1).any(axis=0).mean() > 0.9
    assert under.sum(axis=0).std() > size[2] / 20
    assert (voxels == 2).sum(axis=0).std() > 0.5


def read_stl(path):
    records = np.fromfile(
        path, [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")], offset=84
    )
    assert len(records) == np.fromfile(path, "<u4", 1, offset=80)[0]
    return records["corners"].astype(float), records["normal"]


def check_closed(corners, volume):
    assert np.linalg.det(corners).sum() / 6 == pytest.approx(volume, rel=1e-12)
    edges = Counter(
        (tuple(triangle[k - 1]), tuple(triangle[k])) for triangle in corners.tolist() for k in range(3)
    )
    assert all(count == edges[end, start] for (start, end), count in edges.items())


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize("size", [[45, 37, 30], [1, 1, 1], [20, 1, 7]], ids=str)
def test_the_mesh_encloses_exactly_the_solid_voxels(nbsim, size):
    result = make(nbsim, {"size": size, "voxel": 0.25, "caves": {"wall": 0, "rounds": 1}})
    solid = voxels_of(result) > 0
    corners, normals = read_stl(result.folder / "terrain.stl")
    check_closed(corners, solid.sum() / 64)
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    assert np.array_equal(np.sign(areas), normals)
    assert abs(areas).sum() / 2 == sum(np.diff(np.pad(solid, 1), axis=axis).sum() for axis in range(3)) / 16


@pytest.mark.quick
def test_flat_land_is_twelve_triangles(nbsim):
    result = make(nbsim, {"size": [300, 200, 20], "relief": {"amplitude": 0}, "caves": {"fill": 0}})
    assert len(read_stl(result.folder / "terrain.stl")[0]) == 12


def test_the_ply_has_each_face_s_material(nbsim):
    result = make(nbsim, {"size": [30, 20, 24]})
    header, data = (result.folder / "terrain.ply").read_bytes().split(b"end_header\n")
    count = int(header.split(b"element vertex ")[1].split()[0])
    faces = np.frombuffer(
        data, [("three", "u1"), ("of", "<i4", 3), ("color", "u1", 3), ("material", "u1")], offset=12 * count
    )
    corners = np.frombuffer(data, "<f4", 3 * count).reshape(-1, 3)[faces["of"]].astype(float)
    voxels = voxels_of(result)
    check_closed(corners, (voxels > 0).sum())
    outward = np.sign(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    x, y, z = (corners.mean(axis=1) - outward / 2).astype(int).T
    assert np.array_equal(voxels[z, y, x], faces["material"])


@pytest.mark.tools
@pytest.mark.parametrize("size", [[12, 9, 7], [1, 9, 7]], ids=str)
def test_vtk_opens_the_files(nbsim, size):
    from vtkmodules.util.numpy_support import vtk_to_numpy
    from vtkmodules.vtkIOHDF import vtkHDFReader
    from vtkmodules.vtkIOPLY import vtkPLYReader

    result = make(nbsim, {"size": size, "voxel": 2})
    image, mesh = vtkHDFReader(), vtkPLYReader()
    for reader, name in ((image, "terrain.hdf"), (mesh, "terrain.ply")):
        reader.SetFileName(str(result.folder / name))
        reader.Update()
    shown = vtk_to_numpy(image.GetOutput().GetPointData().GetArray("material")).reshape(7, 9, -1)
    assert (shown == voxels_of(result)).all()
    assert (image.GetOutput().GetOrigin(), shown.shape[2]) == ((1, 1, 1), max(size[0], 2))
    assert mesh.GetOutput().GetBounds()[:4] == (0, 2 * size[0], 0, 18)


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"size": [100000, 10, 10]}, "the limit is 16384 voxels along a side"),
        ({"size": [5000, 5000, 5000]}, "4294967296 in all"),
        ({"size": [10, 10]}, "size must be three whole numbers"),
        ({"size": [10, 10, 0]}, "size.2 is 0"),
        ({"seed": 3}, "size is missing"),
        ({"size": [9, 9, 9], "cave": {}}, 'did you mean "caves"'),
        ({"size": [9, 9, 9], "caves": {"birth": 0.5}}, "caves.birth must be a whole number"),
    ],
)
def test_a_wrong_key_is_named_and_nothing_is_written(nbsim, keys, words):
    result = make(nbsim, keys, code=2)
    assert words in result.err
    assert not result.folder.exists()


def test_an_earlier_terrain_is_replaced_only_on_request(nbsim):
    first = make(nbsim, {"size": [9, 9, 9]})
    again = ["terrain", nbsim.write({"size": [5, 5, 5], "meshes": ["stl"]}), "--output", first.folder]
    assert "add --overwrite" in nbsim(*again, code=2).err
    assert voxels_of(first).shape == (9, 9, 9)
    nbsim(*again, "--overwrite", "--set", "size.0=6")
    assert voxels_of(first).shape == (5, 5, 6)
    assert sorted(path.name for path in first.folder.iterdir()) == ["terrain.hdf", "terrain.stl"]


def test_a_users_own_mesh_is_never_replaced(nbsim):
    first = make(nbsim, {"size": [9, 9, 9], "meshes": ["stl"]})
    (first.folder / "terrain.ply").write_text("ply\ncomment surveyed\n")
    again = ["terrain", nbsim.write({"size": [5, 5, 5]}), "--output", first.folder, "--overwrite"]
    assert "did not write" in nbsim(*again, "--set", 'meshes=["ply"]', code=2).err
    assert voxels_of(first).shape == (9, 9, 9)
    nbsim(*again, "--set", "meshes=[]")
    assert sorted(path.name for path in first.folder.iterdir()) == ["terrain.hdf", "terrain.ply"]
    assert (first.folder / "terrain.ply").read_text() == "ply\ncomment surveyed\n"
