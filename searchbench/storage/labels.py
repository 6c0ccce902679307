"""People's labels, which a run keeps beside its cassettes."""

from collections.abc import Mapping
from pathlib import Path

from searchbench.errors import UsageError
from searchbench.files import dumps, loads, read_text, write_whole

FORMAT = "searchbench-labels-v1"


def read_labels(path: Path) -> dict[str, str]:
    """Return the choice that people made for each item, by its key."""
    if not path.exists():
        return {}
    try:
        document = loads(read_text(path))
        if document["format"] != FORMAT:
            raise UsageError(f"{path} was written by a newer searchbench; upgrade to read it.")
        return {item: str(choice) for item, choice in document["labels"].items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        raise UsageError(f"{path} is damaged; restore it, or delete it and read your sheets again.") from None


def write_labels(path: Path, labels: Mapping[str, str]) -> None:
    document = {"format": FORMAT, "labels": dict(sorted(labels.items()))}
    write_whole(path, dumps(document, pretty=True), durable=True)
