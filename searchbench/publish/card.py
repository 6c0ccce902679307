"""The dataset card. Publishing rewrites its configs and the text between two markers, and keeps the rest."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any, Self

from searchbench.datasets.hub import CARD, split_card
from searchbench.errors import UsageError
from searchbench.files import decode
from searchbench.publish.lines import columns
from searchbench.report.model import Leaderboard
from searchbench.report.render import markdown

_BEGIN = "<!-- searchbench: each publication rewrites from here -->"
_END = "<!-- searchbench: to here -->"
_DEFAULTS = {"pretty_name": "Web search benchmark results", "tags": ["searchbench", "web-search"]}
_ABOUT = """\
# Web search benchmark results

Dated runs of searchbench, which compares web search APIs on the same questions. Dates: {dates}.

| Where | What |
|---|---|
| The config `results` | A line for each provider, question and trial. What does not apply is null. |
| The config `questions` | The questions that were asked, with their gold. |
| `scoreboards/` | Each date's boards in full, with the judges, the controls and the datasets' notices. |
| `latest.json` | The newest date, and its files. |
| `openapi.json` | These files, described as an API. |

The split `latest` is the newest date and `train` is all of them; each date has a split too, like `{split}`.
Vendors' raw replies are not here, nor is any text of a dataset whose authors forbid publishing it. Questions,
answers and cited pages keep their owners' terms. A judge's scores are model-labelled, and compare only with
those of the same judges and prompts. Two dates were ranked on the same questions only if their boards have
the same `question_set`; otherwise a change in a score may come from the questions.
"""


@dataclass(frozen=True)
class Card:
    metadata: Mapping[str, Any]
    before: str
    after: str

    @classmethod
    def parse(cls, data: bytes, place: str) -> Self:
        """Parse an existing card. Raise UsageError if searchbench did not write it."""
        where = f"{CARD} in {place}"
        try:
            metadata, text = split_card(decode(data, where).replace("\r\n", "\n"))
        except ValueError:
            raise UsageError(f"The YAML at the top of {where} cannot be read; fix it.") from None
        before, _, rest = text.partition(_BEGIN)
        _, ours, after = rest.partition(_END)
        if not ours and (before.strip() or rest.strip() or "configs" in metadata):
            raise UsageError(
                f"{place} has a {CARD} that searchbench did not write; publish elsewhere, or remove it."
            )
        return cls(metadata, before.strip(), after.strip())

    def render(self, dates: Sequence[str], paths: Collection[str], latest: Leaderboard) -> bytes:
        import yaml

        configs, types = list(_configs(dates, paths)), columns()
        metadata = {
            **_DEFAULTS,
            **self.metadata,
            "configs": [{"config_name": name, "data_files": splits} for name, splits in configs],
            "dataset_info": [
                {"config_name": name, "features": _features(types[name.partition("-")[0]])}
                for name, _ in configs
            ],
        }
        span = dates[0] if len(dates) == 1 else f"{len(dates)}, from {dates[0]} to {dates[-1]}"
        blocks = [
            f"---\n{yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)}---",
            self.before,
            _BEGIN,
            _ABOUT.format(dates=span, split=_split(dates[-1])).strip(),
            re.sub("^#", "##", markdown.render(latest), flags=re.MULTILINE).strip(),
            _END,
            self.after,
        ]
        return ("\n\n".join(filter(None, blocks)) + "\n").encode()


def _configs(dates: Sequence[str], paths: Collection[str]) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    for name in ("results", "questions"):
        if files := {date: path for date in dates if (path := f"{name}/{date}.jsonl") in paths}:
            splits = {"latest": files[max(files)], "train": list(files.values())}
            splits |= {_split(date): path for date, path in files.items()}
            yield name, [{"split": split, "path": path} for split, path in splits.items()]
    for path in paths:
        if path.startswith(f"questions/{dates[-1]}/"):
            yield f"questions-{PurePosixPath(path).stem}", [{"split": "latest", "path": path}]


def _split(date: str) -> str:
    """Return the name of a date's split, which cannot contain a dash."""
    return date.replace("-", "_")


def _features(types: Mapping[str, Any]) -> list[dict[str, Any]]:
    def feature(kind: Any) -> dict[str, Any]:
        if isinstance(kind, str):
            return {"dtype": kind}
        return {"list": kind[0] if isinstance(kind[0], str) else _features(kind[0])}

    return [{"name": name, **feature(kind)} for name, kind in types.items()]
