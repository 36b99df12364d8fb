"""Meshes for the tests, as arrays of triangles, and the files that people keep them in."""

import numpy as np


def revolved(profile, facets=24):
    """A profile of (radius, height), turned about z."""
    angles = 2 * np.pi * (np.arange(facets + 1) % facets) / facets
    rings = np.array(
        [np.column_stack([r * np.cos(angles), r * np.sin(angles), 0 * angles + z]) for r, z in profile]
    )
    a, b, c, d = rings[:-1, :-1], rings[:-1, 1:], rings[1:, 1:], rings[1:, :-1]
    triangles = np.concatenate(
        [np.stack(corners, axis=2).reshape(-1, 3, 3) for corners in ((a, b, c), (a, c, d))]
    )
    areas = np.linalg.norm(
        np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]), axis=1
    )
    return triangles[areas > 1e-14].astype(np.float32).astype(float)


def cup():
    """Inside, 0.06 in radius and 0.1 high."""
    return revolved([(0, -0.03), (0.09, -0.03), (0.09, 0.1), (0.06, 0.1), (0.06, 0), (0, 0)])


def binary_stl(triangles, header=b"solid but binary"):
    records = np.zeros(len(triangles), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("extra", "<u2")])
    records["corners"] = triangles
    return header.ljust(80) + np.uint32(len(triangles)).tobytes() + records.tobytes()


def ascii_stl(triangles):
    corners = (
        "".join(f"  vertex {x!r} {y!r} {z!r}\r\n" for x, y, z in triangle) for triangle in triangles.tolist()
    )
    facets = "".join(
        f"facet normal 0 0 0\r\n outer loop\r\n{text} endloop\r\nendfacet\r\n" for text in corners
    )
    return f"solid my v cup\r\n{facets}endsolid".encode()


def obj(triangles):
    corners = ("".join(f"v {x!r} {y!r} {z!r}\n" for x, y, z in triangle) for triangle in triangles.tolist())
    return (
        "# made by a test\nvn 0 0 1\n" + "".join(f"{text}f -3//1 -2//1 -1//1\n" for text in corners)
    ).encode()


def cuboid(low, high):
    corners = np.array(
        [[(high if k >> axis & 1 else low)[axis] for axis in range(3)] for k in range(8)], float
    )
    quads = [(0, 2, 3, 1), (4, 5, 7, 6), (0, 1, 5, 4), (2, 6, 7, 3), (0, 4, 6, 2), (1, 3, 7, 5)]
    return corners[[triangle for a, b, c, d in quads for triangle in ((a, b, c), (a, c, d))]]


def quartered(triangles, chosen):
    """With the chosen ones cut in four, which leaves T-junctions on their neighbors."""
    a, b, c = triangles[chosen].transpose(1, 0, 2)
    ab, bc, ca = (a + b) / 2, (b + c) / 2, (c + a) / 2
    quarters = [
        np.stack(corners, axis=1) for corners in ((a, ab, ca), (ab, b, bc), (ca, bc, c), (ab, bc, ca))
    ]
    return np.vstack([np.delete(triangles, chosen, axis=0), *quarters])


def shuffled(triangles, seed):
    """In any order, and facing either way."""
    random = np.random.default_rng(seed)
    return np.array([random.permutation(triangle) for triangle in random.permutation(triangles)])


def prism_obj(outline, height):
    """With each end as one face. An edge that the outline runs along twice is a seam, and gets no side."""
    points = list(dict.fromkeys(map(tuple, outline)))
    ring, count = [points.index(tuple(point)) + 1 for point in outline], len(points)
    edges = list(zip(ring, ring[1:] + ring[:1], strict=True))
    faces = [ring[::-1], [k + count for k in ring]]
    faces += [[a, b, b + count, a + count] for a, b in edges if (b, a) not in edges and a != b]
    lines = [f"v {x} {y} {z}" for z in (0, height) for x, y in points]
    return "\n".join(lines + ["f " + " ".join(map(str, face)) for face in faces]) + "\n"
