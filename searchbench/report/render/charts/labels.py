"""Placing the labels of a scatter plot so that none covers a point, a line or another label."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Self

from searchbench.report.render.charts.svg import Point

HEIGHT = 15
_GAP = 8
"""Distance from a point's centre to an adjacent label."""


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, points: Sequence[Point], margin: float) -> Self:
        xs, ys = zip(*points, strict=True)
        return cls(min(xs) - margin, min(ys) - margin, max(xs) + margin, max(ys) + margin)

    def overlaps(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.top < other.bottom and other.top < self.bottom

    def contains(self, other: "Box") -> bool:
        across = self.left <= other.left and other.right <= self.right
        return across and self.top <= other.top and other.bottom <= self.bottom

    def nearest(self, point: Point) -> Point:
        return min(max(point[0], self.left), self.right), min(max(point[1], self.top), self.bottom)


class LabelPlacer:
    """Gives each label the nearest free position, in the order of the calls."""

    def __init__(self, frame: Box, points: Sequence[Point], steps: Sequence[Point]) -> None:
        """`steps` are the corners of a line of horizontal and vertical segments."""
        self._frame = frame
        self._labels: list[Box] = []
        self._taken = [Box.around([point], 6) for point in points]
        self._taken += [Box.around(piece, 1) for piece in pairwise(steps)]

    def place(self, point: Point, width: float) -> Box | None:
        """Return the box for a point's label, or None if the frame is too full."""
        for box in self._near(point, width):
            if self._frame.contains(box) and not any(map(box.overlaps, self._taken)):
                line = _dots(point, box.nearest(point))
                if not any(dot.overlaps(label) for label in self._labels for dot in line):
                    self._labels.append(box)
                    self._taken += [box, *line]
                    return box
        return None

    def _near(self, point: Point, width: float) -> Iterator[Box]:
        for reach in range(_GAP, round(self._frame.bottom - self._frame.top), 12):
            for degrees in (0, 180, 270, 90, 330, 30, 210, 150, 300, 60, 240, 120):
                across, down = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
                x, y = point[0] + reach * across, point[1] + reach * down
                if degrees % 180 == 90:
                    left = min(max(x - width / 2, self._frame.left), self._frame.right - width)
                    y += down * HEIGHT / 2
                else:
                    left = x if across > 0 else x - width
                yield Box(left, y - HEIGHT / 2, left + width, y + HEIGHT / 2)


def _dots(start: Point, end: Point) -> list[Box]:
    """Return the line from a point to its label as a chain of small boxes."""
    length = math.dist(start, end)
    shares = (along / length for along in range(_GAP, int(length) - 1, 6))
    dx, dy = end[0] - start[0], end[1] - start[1]
    return [Box.around([(start[0] + dx * share, start[1] + dy * share)], 1) for share in shares]
