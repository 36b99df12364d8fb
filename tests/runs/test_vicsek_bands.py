"""The example of Vicsek's bands and the dip in Binder's cumulant, against NumPy and theory."""

import json

import nbsim as package
import numpy as np
import pytest
from harness import ROOT
from nbsim.plot.pooling import pooled

EXAMPLE = json.loads((ROOT / "configs/sweeps/vicsek_bands.json").read_text())
QUANTITIES = {"mean": "error", "susceptibility": "susceptibility_error", "binder": "binder_error"}


def brute_force(side, noise, steps, blocks=20):
    """Grégoire and Chaté's (2004) model over all pairs, and a jackknife over long blocks."""
    count, random = 2 * side**2, np.random.default_rng(side)
    places = random.uniform(0, side, (2, count)).astype("f4")
    headings, order = np.ones((count, 3), "f4"), np.empty(steps)
    headings[:, 1] = 0
    for step in range(-2000, steps):
        apart = abs(places[:, :, None] - places[:, None])
        apart = np.minimum(apart, side - apart) ** 2
        x, y, seen = ((apart[0] + apart[1] < 1).astype("f4") @ headings).T
        angles = np.angle(x + 1j * y + noise * seen * np.exp(2j * np.pi * random.random(count)))
        headings[:, 0], headings[:, 1] = np.cos(angles), np.sin(angles)
        places = (places + 0.5 * headings.T[:2]) % side
        order[max(step, 0)] = np.hypot(*headings.mean(axis=0)[:2])

    def quantities(x):
        return [x.mean(), count * x.var(), 1 - np.mean(x**4) / (3 * np.mean(x**2) ** 2)]

    others = [quantities(np.delete(order.reshape(blocks, -1), k, 0)) for k in range(blocks)]
    return np.array(quantities(order)), np.sqrt((blocks - 1) * np.var(others, axis=0))


def points_of(result):
    return pooled(package.open(result.folder))[1].set_index(["particles.0.count", "model.noise"])


def check_against_numpy(points, side, noise, steps):
    point, (expected, error) = points.loc[2 * side**2, noise], brute_force(side, noise, steps)
    found, own = (
        np.array([point[f"order_{name}"] for name in names]) for names in (QUANTITIES, QUANTITIES.values())
    )
    print(f"side {side}, noise {noise}: {found} +- {own}; NumPy {expected} +- {error}")
    assert (abs(found - expected) < 4 * np.hypot(own, error)).all()


def test_the_smallest_box_agrees_with_numpy_and_with_both_limits_of_the_cumulant(nbsim):
    sweep = {"domain.max": [[8, 8]], "particles.0.count": [128], "time.steps": [30000], "seed": [1, 2]}
    points = points_of(nbsim.run(EXAMPLE | {"sweep": sweep | {"model.noise": [0.3, 0.622, 100]}}))
    check_against_numpy(points, 8, 0.622, 30000)
    ordered, _, random = (row for _, row in points.iterrows())
    assert ordered["order_binder"] == pytest.approx(2 / 3, abs=1e-3)
    # The mean of N random headings has <x^2> = 1 / N and <x^4> = (2 N - 1) / N^3, and nearly Rayleigh's law.
    assert random["order_binder"] == pytest.approx((1 + 1 / 128) / 3, abs=4 * random["order_binder_error"])
    assert random["order_susceptibility"] == pytest.approx(1 - np.pi / 4, rel=0.06)


@pytest.mark.slow
def test_the_cumulant_dips_more_deeply_in_a_larger_box(nbsim):
    points = points_of(nbsim.run(EXAMPLE))
    small, _, large = points["order_binder"].groupby(level=0).min()
    # Where a transition is continuous, it falls from 2/3 to 1/3 and no further.
    assert large < small < 1 / 3
    assert points["order_susceptibility"].groupby(level=0).max().is_monotonic_increasing
    check_against_numpy(points, 14, 0.618, 60000)


@pytest.mark.slow
def test_a_large_box_has_bands_that_travel_through_a_disordered_gas(nbsim):
    last = nbsim.run(EXAMPLE, "sweep=null").last
    heading, sides = last.velocity.mean(axis=0), np.array(EXAMPLE["domain"]["max"])
    waves = np.mgrid[0:9, -8:9].reshape(2, -1).T[9:] / sides
    strengths = abs(np.exp(2j * np.pi * last.position @ waves.T).mean(axis=0))
    wave = waves[strengths.argmax()]
    # Agents that are spread evenly would give 1 / sqrt(N), which is 0.008.
    assert strengths.max() > 0.2
    assert abs(wave @ heading) > 0.9 * np.linalg.norm(wave) * np.linalg.norm(heading)
    cells = np.unique(last.position // 4, axis=0, return_inverse=True)[1].ravel()
    density = np.bincount(cells)[cells] / 16
    dense, thin = (
        np.linalg.norm(last.velocity[part].mean(axis=0)) / 0.5 for part in (density > 4, density < 0.5)
    )
    assert thin < 0.3 < 0.7 < dense
