"""openapi.json: a folder of static files, described as an API. A file that is not there is not described."""

import contextlib
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from searchbench.files import dumps, loads
from searchbench.report.load.record_line import RecordLine
from searchbench.report.model import FORMAT, Leaderboard
from searchbench.storage.trial_record import TrialRecord

FILE = "openapi.json"

Json = dict[str, Any]

_GENERATOR = {"x-generator": "searchbench"}
_JSON_LINES = "application/jsonl"
_MEDIA_TYPES = {
    "json": "application/json",
    "jsonl": _JSON_LINES,
    "md": "text/markdown",
    "txt": "text/plain",
    "html": "text/html",
    "svg": "image/svg+xml",
}
_ABOUT = (
    "Web search APIs compared on the same questions, as static files beside this one. Go by each board's "
    "`conclusion`; a rank alone shows nothing. A JSON Lines file is described as an array of its lines."
)


class Model(NamedTuple):
    type: type[BaseModel]
    mode: JsonSchemaMode
    """`serialization` if the file has every field, and `validation` if it may lack those with defaults."""


class File(NamedTuple):
    path: str
    """Its path in the folder, with `{name}` for each part that varies."""
    operation: str
    summary: str
    content: Model | Json = {"type": "string"}
    """The model or schema of the file, or of each line."""
    tag: str = "boards"
    """`cases` if it has the text of questions or answers."""


_REPORT = (
    File(
        "leaderboard.json",
        "getLeaderboard",
        "Every board, with its verdict, rows and comparisons",
        Model(Leaderboard, "serialization"),
    ),
    File("leaderboard.schema.json", "getSchema", "The JSON Schema of leaderboard.json", {"type": "object"}),
    File("leaderboard.md", "getTables", "Every board in full, as Markdown"),
    File("summary.md", "getSummary", "The verdicts and warnings in brief"),
    File("llms.txt", "getGuide", "The verdicts, for a language model"),
    File("index.html", "getPage", "The report, for a browser"),
    File("charts/{chart}.svg", "getChart", "One chart of one board"),
    File("records.jsonl", "getRecords", "A line for each case", Model(RecordLine, "validation"), "cases"),
    File(
        "trials/{dataset}/{mode}/{row}/{question}/trial-{trial}.json",
        "getTrial",
        "One case with its raw replies; `trial_file` in records.jsonl gives the path",
        Model(TrialRecord, "validation"),
        "cases",
    ),
)


def of_report(run: str, paths: Sequence[str]) -> bytes:
    return render(f"searchbench: {run}", _REPORT, paths)


def render(title: str, files: Iterable[File], paths: Sequence[str]) -> bytes:
    """Describe those of the files that are among the folder's `paths`."""
    present = [(file, found) for file in files if (found := _matches(file.path, paths))]
    references, schemas = _schemas(tuple(f.content for f, _ in present if isinstance(f.content, Model)))
    operations = {}
    for file, found in present:
        schema = references[file.content] if isinstance(file.content, Model) else file.content
        operations[f"/{file.path}"] = {"get": _operation(file, schema, found)}
    document = {
        "openapi": "3.1.0",
        "info": {"title": title, "version": FORMAT, "description": _ABOUT, **_GENERATOR},
        "servers": [{"url": "."}],
        "paths": operations,
        "components": {"schemas": schemas},
    }
    return dumps(document, pretty=True)


def is_ours(content: bytes) -> bool:
    """Return whether searchbench wrote this. A site's own API is often described under the same name."""
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        return bool(loads(content)["info"].items() >= _GENERATOR.items())
    return False


def _matches(template: str, paths: Iterable[str]) -> list[dict[str, str]]:
    """Return the varying parts of each path that fits the template."""
    pattern = re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>[^/]+)", re.escape(template)))
    return [match.groupdict() for match in map(pattern.fullmatch, paths) if match]


@cache
def _schemas(models: tuple[Model, ...]) -> tuple[dict[Any, Json], Json]:
    references, shared = models_json_schema(models, ref_template="#/components/schemas/{model}")
    return references, shared.get("$defs", {})


def _operation(file: File, schema: Json, found: Sequence[dict[str, str]]) -> Json:
    media_type = _MEDIA_TYPES[file.path.rpartition(".")[2]]
    content = {"schema": {"type": "array", "items": schema} if media_type == _JSON_LINES else schema}
    responses: Json = {"200": {"description": "The file", "content": {media_type: content}}}
    if found[0] or file.tag == "cases":
        responses["404"] = {"description": "There is no such file, or this copy of the folder leaves it out"}
    parameters = []
    for name, example in found[0].items():
        # With several parts, only some combinations of their values exist.
        values = {"enum": [parts[name] for parts in found]} if len(found[0]) == 1 else {}
        string = {"type": "string", **values}
        parameters.append(
            {"name": name, "in": "path", "required": True, "schema": string, "example": example}
        )
    return {
        "operationId": file.operation,
        "summary": file.summary,
        "tags": [file.tag],
        "parameters": parameters,
        "responses": responses,
    }
