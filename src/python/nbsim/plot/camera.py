"""The eye of a 3D picture, and where a point appears in it."""

import itertools

import numpy as np

from nbsim.plot.scenes import Array

# From the eye to the middle of the scene, in diagonals. It gives depth, and little distortion.
DISTANCE = 2.4

TALLEST = 0.72  # a scene's height in the picture, over the picture's width


def corners_of(low: Array, high: Array) -> Array:
    return np.array(list(itertools.product(*zip(low, high, strict=True))))


class Camera:
    """It fits a box into a picture of the given width, whose height follows. The view is up and round, in
    degrees. The margins are in pixels: left, bottom, right and top."""

    def __init__(
        self, low: Array, high: Array, view: Array, width: int, margins: Array, least_height: float
    ) -> None:
        self.low, self.high = low, high
        self.middle, self.diagonal = (low + high) / 2, float(np.linalg.norm(high - low))
        up, turn = np.radians(view)
        self.back = np.array([np.cos(up) * np.cos(turn), np.cos(up) * np.sin(turn), np.sin(up)])
        self.right = np.array([-np.sin(turn), np.cos(turn), 0])
        self.up = np.cross(self.back, self.right)
        self.eye = self.middle + DISTANCE * self.diagonal * self.back

        slopes = self.slopes(corners_of(low, high))
        spans, borders = np.ptp(slopes, axis=0), margins[:2] + margins[2:]
        self.focal_length = float(np.min([max(width - borders[0], width / 4), TALLEST * width] / spans))
        height = max(self.focal_length * spans[1] + borders[1], least_height)
        self.size = np.array([width // 2, round(height / 2)]) * 2
        center = margins[:2] + (self.size - borders) / 2
        self.center = center - self.focal_length * (slopes.min(axis=0) + spans / 2)

    @property
    def pixel(self) -> float:
        """The length that a pixel covers in the middle of the scene."""
        return DISTANCE * self.diagonal / self.focal_length

    def slopes(self, points: Array) -> Array:
        seen = (points - self.eye) @ np.array([self.right, self.up, -self.back]).T
        return np.asarray(seen[..., :2] / seen[..., 2:])

    def project(self, points: Array) -> Array:
        """In pixels from the lower left."""
        return np.asarray(self.center + self.focal_length * self.slopes(points))
