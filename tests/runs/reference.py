"""The neighbor rule and the models of docs/water.md, by brute force in double precision."""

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


def kernel(r):
    """The weight and its slope, of a distance in radii."""
    u, t = np.maximum(1 - r**2, 0), np.maximum(1 - r, 0)
    terms = np.polynomial.Polynomial([0, 0, 0, 0.20518, -0.76137, 2.21367, -2.20454, 1.34705])
    return terms(u) + 0.15 * t**4 * (1 + 4 * r), terms.deriv()(u) / 10 + 0.15 * t**3


def ramp(value, low, high):
    return np.clip((value - low) / (high - low), 0, 1)


def dither(ids, step):
    mixed = ids.astype(np.uint32) * np.uint32(0x9E3779B9) + np.uint32(step * 0x85EBCA6B % 2**32)
    mixed = (mixed ^ mixed >> 16) * np.uint32(0xC2B2AE35)
    mixed = (mixed ^ mixed >> 15) * np.uint32(0x2C1B3C6D)
    mixed ^= mixed >> 13
    return np.column_stack([mixed >> bits & 1023 for bits in (0, 10, 20)]) / 511.5 - 1


class Sph:
    """The formulas of docs/sph_scheme.md, for inviscid water that is less deep than 12 h, in fixed walls that
    slip, with no periodic axis and no collisions."""

    HELD = 8

    def __init__(self, model, walls, x, v, p):
        self.walls, self.x, self.v, self.p = walls, x, v, p
        count, self.dimensions = x.shape
        self.rho0, self.c, self.alpha = model["density"], model["sound_speed"], model["artificial_viscosity"]
        self.g, self.spacing = np.array(model["gravity"]), model["spacing"]
        self.h = model["smoothing"] * self.spacing
        self.radius, self.lag = 2 * self.h, 2.5 * self.HELD * model["cfl"] * self.h / self.c
        r = (np.arange(10000) + 0.5) / 10000
        sphere = 2 * np.pi * r if self.dimensions == 2 else 4 * np.pi * r**2
        self.norm = (self.spacing / self.radius) ** self.dimensions / np.mean(kernel(r)[0] * sphere)

        lattice = np.indices([9] * self.dimensions).reshape(self.dimensions, -1).T - 4
        r = np.linalg.norm(lattice, axis=1) * self.spacing / self.radius
        rows = [lattice[:, 0] >= 0, lattice[:, 0] >= -1]
        self.lattice_weight = kernel(r)[0].sum()
        self.weights = [kernel(r)[0][row].sum() for row in rows]
        self.supports = [(kernel(r)[1] * r**2)[row].sum() for row in rows]

        self.excess, self.lagging, self.number = -2 * p.mean(), p, 0
        self.gradient = np.zeros((count, self.dimensions, self.dimensions))
        self.cover, self.inside = np.ones(count), np.zeros(count)
        self.is_fluid = np.arange(count + len(walls)) < count

    def compression(self, p):
        return 1 + p / (self.rho0 * self.c**2)

    def wall_pressure(self):
        x_wf = self.walls[:, None] - self.x
        w = kernel(np.linalg.norm(x_wf, axis=2) / self.radius)[0]
        w = w / np.maximum(w.sum(axis=1, keepdims=True), 1e-30)
        p = ((self.p + self.rho0 * self.compression(self.p) * (x_wf @ self.g)) * w).sum(axis=1)
        return np.where(p < 0, p * (w @ self.inside), p)

    def pairs(self, p):
        """For each i and j: x_ij, v_ij, their distance, the kernel's weight, and V_j F."""
        x_ij = self.x[:, None] - np.vstack([self.x, self.walls])
        v_ij = self.v[:, None] - np.vstack([self.v, 0 * self.walls])
        r = np.linalg.norm(x_ij, axis=2)
        weight, slope = kernel(r / self.radius)
        return x_ij, v_ij, r, weight, -20 * self.norm * slope / self.radius**2 / self.compression(p)

    def strain(self, time):
        s = np.pad(
            self.gradient + self.gradient.transpose(0, 2, 1), [(0, 0)] + [(0, 3 - self.dimensions)] * 2
        )
        parts = s[:, [0, 0, 1], [0, 1, 1]], s[:, [0, 1, 2], 2]
        return time / 2 * sum(np.linalg.norm(part, axis=1) for part in parts)

    def hold_forces(self, x_ij, v_ij, r, vf):
        theirs = np.concatenate([self.gradient, np.zeros((len(self.walls), *self.gradient.shape[1:]))])
        linear = np.einsum("ija,ijab,ijb->ij", x_ij, (self.gradient[:, None] + theirs) / 2, x_ij)
        rough = ((v_ij * x_ij).sum(axis=2) - linear) / (r**2 + 0.01 * self.h**2)
        friction = np.einsum("ij,ija->ia", self.is_fluid * vf * self.alpha * self.h * self.c * rough, x_ij)
        head = abs(self.p) / (self.rho0 * np.linalg.norm(self.g) * self.h)
        error = -np.einsum("ij,ija->ia", vf * (x_ij @ self.g), x_ij) - self.g
        return (friction + (self.inside * np.minimum(head, 1))[:, None] * error) / self.compression(self.p)[
            :, None
        ]

    def find_inside(self, r, weight, p):
        support = (kernel(r / self.radius)[1] * (r / self.radius) ** 2 / self.compression(p)).sum(axis=1)
        exposure = (weight[:, : len(self.x)] - np.diag(weight.diagonal())) @ (1 - self.cover)
        was_covered = self.cover
        self.cover = np.maximum(
            ramp(support, *np.interp([0.25, 0.8], [0, 1], self.supports)),
            ramp(weight.sum(axis=1), *np.interp([0.65, 0.9], [0, 1], self.weights)),
        )
        self.cover[(exposure == 0) & (was_covered == 1) & (self.number > 0)] = 1
        self.inside = self.cover * (1 - ramp(exposure / self.lattice_weight, 0, 0.005))
        if self.number == 0:
            self.inside = ramp(weight.sum(axis=1) / self.lattice_weight, 0.985, 0.995)

    def look(self, p, time):
        x_ij, v_ij, r, weight, vf = self.pairs(p)
        self.held = self.hold_forces(x_ij, v_ij, r, vf)
        overlap = np.maximum(1.1 * self.spacing - r, 0) / np.maximum(r, 1e-30)
        push = 0.2 * np.minimum(self.strain(time) / 0.01, 1)[:, None] * overlap - 0.08 * self.radius**2 * vf

        miss = v_ij - np.einsum("iab,ijb->ija", self.gradient, x_ij)
        self.gradient = self.gradient - np.einsum("ij,ija,ijb->iab", self.is_fluid * vf, miss, x_ij)
        support = -(vf * r**2).sum(axis=1) / (20 * self.norm)
        bare = np.interp(0.25, [0, 1], self.supports)
        self.gradient *= (0.5 + 0.5 * ramp(support, 0.4 * bare, 0.8 * bare))[:, None, None]
        self.find_inside(r, weight, p)
        self.hangs = (self.cover < 1) & ((~self.is_fluid * vf * (x_ij @ self.g)).sum(axis=1) < 0)
        self.packing = (self.cover == 1) * weight.sum(axis=1) / self.lattice_weight / self.compression(self.p)

        noise = dither(np.arange(len(self.x)), self.number)[:, : self.dimensions]
        shift = np.einsum("ij,ija->ia", push, x_ij) + 0.12 * self.radius * self.strain(time)[:, None] * noise
        length = np.linalg.norm(shift, axis=1) + 1e-30
        self.shift = shift * (self.inside * np.minimum(1, 0.075 * self.radius / length))[:, None]
        self.v = self.v + np.einsum("iab,ib->ia", self.gradient, self.shift)

        summed = self.rho0 * self.c**2 * (weight.sum(axis=1) / self.lattice_weight - 1) - self.excess
        mismatch = np.clip(
            summed - self.p - self.lagging, *(0.02 * self.rho0 * self.c**2 * np.array([-1, 1]))
        )
        mismatch -= np.clip(mismatch, *(2e-6 * self.rho0 * self.c**2 * np.array([-1, 1])))
        relaxation = np.minimum(0.01 * self.c / self.radius * time + 0.5 * self.strain(time), 0.25) / time
        self.source = self.lagging / self.lag + self.inside * relaxation * mismatch
        self.lagging = self.lagging + time / self.lag * (self.p - self.lagging)
        if self.number == self.HELD:
            self.excess += np.average(summed - self.p - self.lagging, weights=self.inside * (self.cover == 1))

    def step(self, dt):
        p = np.concatenate([self.p, self.wall_pressure()])
        if self.number % self.HELD == 0:
            self.look(p, self.HELD * dt)
        self.number += 1
        own, inside, rho = self.p[:, None], self.inside[:, None], self.rho0 * self.compression(self.p)

        x_ij, _, _, _, vf = self.pairs(p)
        wet = np.maximum(np.minimum(p / (0.5 * self.rho0 * np.linalg.norm(self.g) * self.spacing), 1), inside)
        s = (
            np.pad(
                self.gradient + self.gradient.transpose(0, 2, 1), [(0, 0)] + [(0, 3 - self.dimensions)] * 2
            )
            / 2
        )
        dynamic = 10 * self.rho0 * self.radius**2 * (np.triu(s) ** 2).sum(axis=(1, 2))
        by_gap = np.maximum(self.p, np.minimum(self.lagging, -0.01 * self.rho0 * self.c**2))
        tension = by_gap + (self.p - by_gap) * ramp(self.packing, 0.87, 0.95)
        level = np.where(self.p < 0, tension, np.maximum(self.p - dynamic, 0))
        pressure = p + np.where(self.is_fluid | (own < 0), 1, wet) * own - 2 * inside * level[:, None]
        self.v = self.v + dt * (
            self.g + self.held - np.einsum("ij,ija->ia", vf * pressure, x_ij) / rho[:, None]
        )
        self.x = self.x + dt / 2 * self.v

        x_ij, v_ij, _, _, vf = self.pairs(p)
        uneven = self.is_fluid * (p - own + self.rho0 * (x_ij @ self.g))
        falling = np.maximum(v_ij @ self.g, 0) * (x_ij @ self.g) / (self.g @ self.g)
        parting = (v_ij * x_ij).sum(axis=2) - np.outer(self.hangs & (self.p <= 0), ~self.is_fluid) * falling
        rate = self.c**2 * rho * (vf * parting).sum(axis=1)
        rate -= 0.3 * self.h * self.c * (vf * uneven).sum(axis=1)
        self.p = self.p + dt * (rate + self.source - self.p / self.lag)
        self.x = self.x + dt / 2 * self.v + self.shift / self.HELD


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
