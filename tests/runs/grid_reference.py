"""A rule's grids in NumPy. Arrays are indexed x first, and the domain's low corner is the origin."""

import itertools

import h5py
import numpy as np


def read_grids(result, index=-1):
    with h5py.File(sorted(result.folder.glob("grid_*.hdf"))[index]) as file:
        flat = file.attrs["dimensions"] == 2
        return {
            name: (array[0] if flat else array[:]).T.astype(float) for name, array in file["grid"].items()
        }


class Cells:
    def __init__(self, shape, sides, periodic):
        self.shape, self.periodic = np.array(shape), periodic
        self.width = np.array(sides) / self.shape
        self.volume = self.width.prod()

    def within(self, cells):
        return tuple((cells % self.shape if self.periodic else cells.clip(0, self.shape - 1)).T)

    def corners(self, values, points, nearest=False):
        """The cells round each point, and their weights."""
        place = points / self.width - 0.5
        low = np.floor(place).astype(int)
        steps = np.array(list(itertools.product([0, 1], repeat=len(self.shape))))
        cells = [self.within(low + step) for step in steps]
        weights = np.array([np.where(step, place - low, 1 - (place - low)).prod(axis=1) for step in steps])
        weights *= np.array([~np.isnan(values[cell]) for cell in cells])
        if nearest:
            weights = (np.arange(len(steps))[:, None] == weights.argmax(axis=0)) * (weights.max(axis=0) > 0)
        return list(zip(cells, weights / np.maximum(weights.sum(axis=0), 1e-300), strict=True))

    def value(self, values, points):
        return sum(weight * np.nan_to_num(values[cell]) for cell, weight in self.corners(values, points))

    def beside(self, values, axis, side):
        """NaN past a face."""
        shifted = np.roll(values, -side, axis)
        if not self.periodic:
            np.moveaxis(shifted, axis, 0)[-1 if side > 0 else 0] = np.nan
        return shifted

    def slope(self, values, points, axis):
        ends = [self.beside(values, axis, side) for side in (-1, 1)]
        span = np.maximum(sum(1.0 * ~np.isnan(end) for end in ends), 1) * self.width[axis]
        before, after = (np.where(np.isnan(end), values, end) for end in ends)
        return self.value((after - before) / span + 0 * values, points)

    def deposited(self, values, points, amounts):
        result = values.copy()
        for cell, weight in self.corners(values, points):
            np.add.at(result, cell, weight * amounts / self.volume)
        return result

    def consumed(self, values, points, amounts, nearest=False):
        """Gives what is left, and what each got."""
        held, asked = np.nan_to_num(values) * self.volume, np.zeros(values.shape)
        requests = [(c, np.minimum(w * amounts, held[c])) for c, w in self.corners(values, points, nearest)]
        for cell, request in requests:
            np.add.at(asked, cell, request)
        share = np.minimum(held / np.maximum(asked, 1e-300), 1)
        return values - share * asked / self.volume, sum(request * share[cell] for cell, request in requests)

    def advanced(self, values, dt, diffusion=0, decay=0, regrowth=0, capacity=0):
        count = max(int(np.ceil(4 * diffusion * dt * (self.width**-2).sum() - 1e-9)), 1)
        rate = decay + regrowth
        for _ in range(count):
            values = values + sum(
                diffusion * dt / count / width**2 * np.nan_to_num(self.beside(values, axis, side) - values)
                for axis, width in enumerate(self.width)
                for side in (-1, 1)
            )
            steady = regrowth * capacity / rate
            values = steady + (values - steady) * np.exp(-rate * dt / count)
        return values
