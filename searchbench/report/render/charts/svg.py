"""The subset of SVG that the charts need. All text is escaped here."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from html import escape
from typing import Literal, TypeAlias

from searchbench.formatting import printable

Point: TypeAlias = tuple[float, float]
Shape: TypeAlias = Literal["circle", "square", "diamond"]

FONT = 12
LINE = 16

# In ems, a little over those of Helvetica and Arial, bold included.
_WIDTHS = {
    **dict.fromkeys(map(chr, range(128)), 0.6),
    **dict.fromkeys("ABCDEFGHKNOPQRSTUVXYZ&", 0.76),
    **dict.fromkeys("mwMW@%", 0.96),
    **dict.fromkeys("fijlrtI .,:;'!|()-/", 0.35),
}


def measure(words: str) -> float:
    """Return an upper bound on the width of the text in a browser."""
    return FONT * sum(_WIDTHS.get(char, 1.05) for char in printable(words))


def clip(words: str, width: float) -> str:
    """Shorten text to a width. Cut its middle, since one vendor's row names differ at the end."""
    words = clipped = printable(words)
    keep = min(len(words), int(width / 4))
    while measure(clipped) > width and keep > 1:
        keep -= 1
        clipped = f"{words[: keep - keep // 2]}…{words[len(words) - keep // 2 :]}"
    return clipped


def wrap(words: str, width: float) -> Iterator[str]:
    line = ""
    for word in words.split():
        if line and measure(f"{line} {word}") > width:
            yield line
            line = ""
        line = f"{line} {clip(word, width)}".lstrip()
    yield line


@dataclass(frozen=True)
class Axis:
    """Maps values from `low` to `high` onto pixels from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float
    log: bool = False

    def __call__(self, value: float) -> float:
        low, high, at = (math.log(v) if self.log else v for v in (self.low, self.high, value))
        return self.start + (self.end - self.start) * (at - low) / (high - low)

    def ticks(self, most: int) -> list[float]:
        """Return up to `most` round values."""
        if self.log:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
            for digits in ((1, 2, 5), (1, 3), (1,)):
                ticks = self._within(digit * 10.0**power for power in powers for digit in digits)
                if len(ticks) <= most:
                    break
            return ticks[:: math.ceil(len(ticks) / most) or 1]
        least = (self.high - self.low) / (most - 1)
        unit = 10.0 ** math.floor(math.log10(least))
        step = next(size * unit for size in (1, 2, 2.5, 5, 10) if size * unit >= least * 0.999)
        steps = range(math.floor(self.low / step), math.ceil(self.high / step) + 1)
        return self._within(round(number * step, 12) for number in steps)

    def _within(self, values: Iterable[float]) -> list[float]:
        return [value for value in values if self.low <= value <= self.high]


@dataclass
class Canvas:
    """A drawing in pixels from its top left. Each `style` names classes of charts.css."""

    width: float
    height: float
    parts: list[str] = field(default_factory=list)

    def line(self, points: Iterable[Point], style: str) -> None:
        path = "L".join(f"{_n(x)} {_n(y)}" for x, y in points)
        self.parts.append(f'<path class="{style}" d="M{path}"/>')

    def box(self, x: float, y: float, width: float, height: float, style: str) -> None:
        size = f'width="{_n(width)}" height="{_n(height)}"'
        self.parts.append(f'<rect class="{style}" x="{_n(x)}" y="{_n(y)}" {size}/>')

    def mark(self, x: float, y: float, style: str, shape: Shape = "circle", size: float = 4.5) -> None:
        if shape == "circle":
            self.parts.append(f'<circle class="{style}" cx="{_n(x)}" cy="{_n(y)}" r="{size}"/>')
        elif shape == "square":
            self.box(x - size, y - size, 2 * size, 2 * size, style)
        else:
            top, reach = (x, y - size - 1), size + 1
            self.line([top, (x + reach, y), (x, y + reach), (x - reach, y), top], style)

    @contextmanager
    def group(self, title: str) -> Iterator[None]:
        """Put what is drawn in the block under one title, which a browser shows on hover."""
        self.parts.append(f"<g><title>{escape(printable(title))}</title>")
        yield
        self.parts.append("</g>")

    def text(self, x: float, y: float, words: str, style: str = "", *, upright: bool = False) -> None:
        """Draw text centred vertically on `y`. Upright text reads upwards from there."""
        place = f'x="{_n(x)}" y="{_n(y + FONT / 3)}"'
        if upright:
            place += f' transform="rotate(-90 {_n(x)} {_n(y)})"'
        classes = f' class="{style}"' if style else ""
        self.parts.append(f"<text{classes} {place}>{escape(printable(words))}</text>")


def _n(value: float) -> str:
    return f"{round(value, 1):zg}"
