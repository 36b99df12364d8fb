"""The neighbor rule and the models of docs/models.md, by brute force in double precision."""

import numpy as np
from scipy.spatial import cKDTree

BAND = 1e-5


def periods(domain):
    """Each axis's period, or 0."""
    words = np.broadcast_to(domain.get("boundary", ""), len(domain["min"]))
    return np.where(words == "periodic", np.subtract(domain["max"], domain["min"], dtype=float), 0)


def offsets(origins, targets, period):
    """[i, j] is targets[j] - origins[i], to the nearest image."""
    d = targets[None] - origins[:, None]
    return d - period * np.rint(d / np.where(period > 0, period, 1))


def brute_counts(points, radius, period):
    distance = np.linalg.norm(offsets(points, points, period), axis=2)
    return [(distance < radius * (1 + side * BAND)).sum(axis=1) - 1 for side in (-1, 1)]


def tree_counts(points, others, radius):
    tree = cKDTree(np.vstack([points, others]))
    return [
        tree.query_ball_point(points, radius * (1 + side * BAND), return_length=True) - 1 for side in (-1, 1)
    ]


def tree_of(points, period):
    """SciPy wants a period on every axis or none, so an open one gets a huge one."""
    low = np.where(period > 0, 0, points.min(axis=0, initial=0) - 1e3)
    box = np.where(period > 0, period, 4 * (points.max(axis=0, initial=0) - low))
    return cKDTree((points - low) % box, boxsize=box)


def periodic_tree_counts(points, radius, period):
    tree = tree_of(points, period)
    return [
        tree.query_ball_point(tree.data, radius * (1 + s * BAND), return_length=True) - 1 for s in (-1, 1)
    ]


def assert_counts(found, bounds):
    least, most = bounds
    wrong = np.flatnonzero((found < least) | (found > most))
    assert wrong.size == 0, f"rows {wrong[:5]} have {found[wrong[:5]]}, not {least[wrong[:5]]}"


def boids_step(x, v, scenario):
    model, domain, dt = scenario["model"], scenario["domain"], scenario["time"]["dt"]
    period = periods(domain)
    d = offsets(x, x, period)
    r = np.linalg.norm(d, axis=2)
    near = (r < model["radius"]) & ~np.eye(len(x), dtype=bool)
    count = near.sum(axis=1)[:, None]
    mean_d = (d * near[..., None]).sum(axis=1) / np.maximum(count, 1)
    mean_v = near @ v / np.maximum(count, 1)
    pushing = near & (r > 0) & (r < model["separation_radius"])
    push = np.where(pushing, (1 - r / model["separation_radius"]) / np.where(r > 0, r, 1), 0)
    a = model["cohesion"] * mean_d + model["alignment"] * (mean_v - v)
    a -= model["separation"] * (push[..., None] * d).sum(axis=1)
    v = v + np.where(count > 0, a, 0) * dt
    speed = np.linalg.norm(v, axis=1, keepdims=True)
    v *= np.clip(speed, model["min_speed"], model["max_speed"]) / np.where(speed > 0, speed, 1)

    x = x + v * dt
    low, high = np.array(domain["min"], float), np.array(domain["max"], float)
    mirrored = np.where(x < low, 2 * low - x, np.where(x > high, 2 * high - x, x))
    bounced = (period == 0) & (mirrored != x)
    return np.where(period > 0, low + (x - low) % (high - low), mirrored), np.where(bounced, -v, v)


class Sph:
    """For a resolved scenario with no periodic axis, while the guard is idle."""

    def __init__(self, model, walls):
        self.walls = walls
        self.dimensions = walls.shape[1]
        self.rho0, self.c, self.alpha = model["density"], model["sound_speed"], model["artificial_viscosity"]
        self.g = np.array(model["gravity"])
        self.h = model["smoothing"] * model["spacing"]
        self.mass = self.rho0 * model["spacing"] ** self.dimensions
        self.norm = (7 / 4 if self.dimensions == 2 else 21 / 16) / (np.pi * self.h**self.dimensions)

    def pairs(self, own, others):
        x_ij = own[:, None] - others[None]
        r = np.linalg.norm(x_ij, axis=2)
        t = np.maximum(1 - r / (2 * self.h), 0)
        return x_ij, r, self.norm * t**4 * (2 * r / self.h + 1), -5 * self.norm * t**3 / self.h**2

    def wall_density(self, x, rho):
        x_wf, _, w, _ = self.pairs(self.walls, x)
        pressure = ((self.c**2 * (rho - self.rho0) + rho * (x_wf @ self.g)) * w).sum(axis=1)
        return self.rho0 + np.maximum(pressure / np.maximum(w.sum(axis=1), 1e-30), 0) / self.c**2

    def step(self, x, v, rho, dt):
        rho_all = np.concatenate([rho, self.wall_density(x, rho)])
        p = self.c**2 * (rho_all - self.rho0)
        volume, fluid = self.mass / rho_all, np.arange(len(rho_all)) < len(x)

        def sweep():
            x_ij, r, _, f = self.pairs(x, np.vstack([x, self.walls]))
            v_ij = v[:, None] - np.vstack([v, 0 * self.walls])[None]
            return x_ij, r, volume * f, (v_ij * x_ij).sum(axis=2)

        x_ij, r, vf, approach = sweep()
        viscous = fluid * self.alpha * self.h * self.c * self.rho0 * approach / (r**2 + 0.01 * self.h**2)
        size = vf * (viscous - p[: len(x), None] - p)
        v = v + dt * (self.g + (size[..., None] * x_ij).sum(axis=1) / rho[:, None])
        x = x + dt / 2 * v

        x_ij, r, vf, approach = sweep()
        uneven = rho_all - rho[:, None] + self.rho0 * (x_ij @ self.g) / self.c**2
        rate = rho * (vf * approach).sum(axis=1) - 0.2 * self.h * self.c * (fluid * vf * uneven).sum(axis=1)
        return x + dt / 2 * v, v, rho + dt * rate


def philox(counter, key):
    """Philox4x32-10, on arrays of 32-bit words held as uint64."""
    a, b, c, d = (np.asarray(word, np.uint64) for word in counter)
    low, half = np.uint64(0xFFFFFFFF), np.uint64(32)
    for k in range(10):
        first, second = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        keys = [
            np.uint64((word + k * gain) % 2**32)
            for word, gain in zip(key, (0x9E3779B9, 0xBB67AE85), strict=True)
        ]
        a, b, c, d = second >> half ^ b ^ keys[0], second & low, first >> half ^ d ^ keys[1], first & low
    return a, b, c, d


def uniforms(seed, ids, step):
    """Each agent's first four draws in a step."""
    words = philox((ids, 0 * ids, 0 * ids + step, 0 * ids), (seed, 0))
    return [((word >> np.uint64(9)) + 0.5) / 2**23 for word in words]


def units(vectors):
    size = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(size > 0, size, 1)


def neighbor_mask(distances, radius, nearest=None):
    """Of two at one distance, the lower id is nearer."""
    others = np.where(np.eye(len(distances), dtype=bool), np.inf, distances)
    if nearest is None:
        return others < radius
    return others.argsort(axis=1, kind="stable").argsort(axis=1) < min(nearest, len(others) - 1)
