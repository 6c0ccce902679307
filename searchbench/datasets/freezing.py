"""Freezing a dataset: writing it as JSON that reads the same from then on."""

import json
from pathlib import Path
from typing import Any

from searchbench.datasets.readers.sources import RELEASE_METADATA, release_folder
from searchbench.datasets.reading import Reading
from searchbench.datasets.receipts import freeze_document, to_document
from searchbench.errors import UsageError
from searchbench.files import write_whole


def freeze(reading: Reading, to: Path | None) -> Path:
    """Write the dataset to `to`, or else a company file's hash into that file, and return the path."""
    dataset, path, source = reading.dataset, reading.path, reading.table.source
    if dataset.private:
        raise UsageError(f"The authors of {source} forbid storing it as plain text; use the file as it is.")
    document = reading.table.document
    frozen = document and freeze_document(document)
    # With flags, the questions may no longer be those that the document's hash stands for.
    frozen = frozen if frozen and frozen["content_sha256"] == dataset.receipt else None

    if to is not None:
        if to.suffix.lower() != ".json" or (path and to.resolve() == path.resolve()):
            raise UsageError(f"--to {to} must name a .json file other than the dataset itself.")
        _write(to, frozen or to_document(dataset))
        return to
    if not (frozen and path):
        raise UsageError(f"Only a company JSON file is frozen in place; add --to FILE.json for {source}.")
    folder = release_folder(path)
    path = folder / RELEASE_METADATA if folder else path
    if frozen != document:
        _write(path, {key: value for key, value in frozen.items() if not (folder and key == "cases")})
    return path


def _write(path: Path, document: dict[str, Any]) -> None:
    # The hash's own serialiser, so that each number is written as it was hashed.
    text = json.dumps(document, ensure_ascii=False, indent=2) + "\n"
    try:
        write_whole(path.resolve(), text.encode(errors="backslashreplace"))
    except OSError as error:
        raise UsageError(f"{path} cannot be written ({error.strerror}); try another --to.") from None
