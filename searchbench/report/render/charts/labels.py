"""Placing the labels of a scatter plot so that each is plainly its own point's."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple, Self

from searchbench.report.render.charts.svg import Point

HEIGHT = 15
_GAP = 8
"""Distance from a point's centre to an adjacent label."""
_CLEAR, _POINTER_CLEAR = 12, 7
"""The least distances from any other point's centre to a label, and to a pointer."""
_FURTHEST = 60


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


def spread(points: Sequence[Point], frame: Box, apart: float) -> list[Point]:
    """Move each point that would overlap an earlier one to the right or, at the frame's edge, to the left."""
    placed: list[Point] = []
    for x, y in points:
        across = chain(range(0, int(frame.right - apart / 2 - x), 2), range(0, int(frame.left - x), -2))
        free = (x + dx for dx in across if all(math.dist((x + dx, y), other) >= apart for other in placed))
        placed.append((next(free, x), y))
    return placed


class LabelPlacer:
    """Gives each label the nearest free position, in the order of the calls."""

    def __init__(self, frame: Box, points: Sequence[Point], steps: Sequence[Point]) -> None:
        """`steps` are the corners of a line of horizontal and vertical segments."""
        self._frame = frame
        self._points = points
        self._labels: list[Box] = []
        self._taken = [Box.around(piece, 1) for piece in pairwise(steps)]

    def place(self, point: Point, width: float) -> Box | None:
        """Return the box for a point's label, or None if there is no room near it."""
        others = [other for other in self._points if other != point]
        for box in self._near(point, width):
            if not self._frame.contains(box) or any(math.dist(p, box.nearest(p)) < _CLEAR for p in others):
                continue
            end = box.nearest(point)
            if math.dist(point, end) < _GAP - 1 or any(map(box.overlaps, self._taken)):
                continue
            line = _dots(point, end)
            crosses = any(_distance(other, point, end) < _POINTER_CLEAR for other in others)
            if not crosses and not any(dot.overlaps(label) for label in self._labels for dot in line):
                self._labels.append(box)
                self._taken += [box, *line]
                return box
        return None

    def _near(self, point: Point, width: float) -> Iterator[Box]:
        for reach in range(_GAP, _FURTHEST, 12):
            for degrees in (0, 180, 270, 90, 330, 30, 210, 150, 300, 60, 240, 120):
                across, down = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
                x, y = point[0] + reach * across, point[1] + reach * down
                if degrees % 180 == 90:
                    if reach > _GAP:  # an upright pointer would be lost in the point's interval
                        continue
                    left = min(max(x - width / 2, self._frame.left), self._frame.right - width)
                    y += down * HEIGHT / 2
                else:
                    left = x if across > 0 else x - width
                yield Box(left, y - HEIGHT / 2, left + width, y + HEIGHT / 2)


def _distance(point: Point, start: Point, end: Point) -> float:
    """Return the distance from a point to a line segment."""
    dx, dy = end[0] - start[0], end[1] - start[1]
    share = min(max(((point[0] - start[0]) * dx + (point[1] - start[1]) * dy) / (dx * dx + dy * dy), 0), 1)
    return math.dist(point, (start[0] + share * dx, start[1] + share * dy))


def _dots(start: Point, end: Point) -> list[Box]:
    """Return the line from a point to its label as a chain of small boxes."""
    length = math.dist(start, end)
    shares = (along / length for along in range(_GAP, int(length) - 1, 6))
    dx, dy = end[0] - start[0], end[1] - start[1]
    return [Box.around([(start[0] + dx * share, start[1] + dy * share)], 1) for share in shares]
