"""index.html: one file that opens from disk or any static host, and loads nothing from elsewhere.

The boards are in the HTML, and need no script. Questions, which can be hundreds of megabytes, are in the
files that `questions` writes, and the page's script loads each on demand.
"""

from base64 import b64encode
from collections.abc import Collection
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import TYPE_CHECKING
from urllib.parse import quote

from searchbench import formatting
from searchbench.report import filtering, wording
from searchbench.report.analysis.verdict import overview
from searchbench.report.model import Leaderboard
from searchbench.report.render import charts, summary, tables
from searchbench.report.render.html import decision

if TYPE_CHECKING:
    import jinja2


def render(leaderboard: Leaderboard, detailed: Collection[str] = ()) -> str:
    """Return the page. `detailed` holds the ids of the boards whose questions are written beside it."""
    style = charts.style() + _read("page.css", "questions.css")
    scripts = _read("elements.js", "address.js", "tables.js", "compare.js", "questions.js", "page.js")
    script = f'"use strict";\n{scripts}'
    # A page opened from disk has no origin, so not every browser takes 'self' to mean its neighbours.
    policy = (
        f"default-src 'none'; script-src 'self' file: {_hash(script)}; style-src {_hash(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    return (
        templates()
        .get_template("index.html.jinja")
        .render(leaderboard=leaderboard, detailed=detailed, style=style, script=script, policy=policy)
    )


@cache
def templates() -> "jinja2.Environment":
    """Return the page's templates, which take longer to compile than to fill in."""
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_read),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: formatting.printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        charts=charts,
        tables=tables,
        formatting=formatting,
        wording=wording,
        filtering=filtering,
        overview=overview,
        decision=decision,
        summary=summary,
    )
    environment.filters["fragment"] = lambda words: quote(words, safe="", errors="replace")
    return environment


def _read(*names: str) -> str:
    return "\n".join(files(__package__).joinpath(name).read_text(encoding="utf-8") for name in names)


def _hash(source: str) -> str:
    return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"
