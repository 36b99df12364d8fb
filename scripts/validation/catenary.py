"""The elastic catenary, in closed form."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq


@dataclass
class Catenary:
    """`weight` is that of a meter, less its buoyancy. A bed is smooth, and level with the anchor."""

    length: float
    weight: float
    stiffness: float
    has_bed: bool = True

    def reach(self, across: float, down: float) -> tuple[float, float]:
        """From the anchor to a fairlead that is pulled by these forces."""
        hanging = min(self.length, down / self.weight) if self.has_bed else self.length
        low = down - self.weight * hanging
        span = across / self.weight * (np.arcsinh(down / across) - np.arcsinh(low / across))
        rise = hanging * (down + low) / (np.hypot(across, down) + np.hypot(across, low))
        return (
            span + self.length - hanging + across * self.length / self.stiffness,
            rise + hanging * (down + low) / 2 / self.stiffness,
        )

    def forces(self, span: float, rise: float) -> tuple[float, float]:
        """Across and down, on a fairlead that is so far from the anchor."""
        least, most = 1e-12 * abs(self.weight) * self.length, 10 * self.stiffness

        def down_for(across: float) -> float:
            lowest = 0 if self.has_bed else -most
            return float(brentq(lambda down: self.reach(across, down)[1] - rise, lowest, most, maxiter=500))

        def excess(across: float) -> float:
            return self.reach(across, down_for(across))[0] - span

        across = least if excess(least) >= 0 else brentq(excess, least, most, maxiter=500)
        return across, down_for(across)

    def tension(self, span: float, rise: float) -> float:
        return float(np.hypot(*self.forces(span, rise)))
