"""The real Hub client against a loopback Hub. It reads its settings on import, so it gets a process."""

import hashlib
import json
import os
import re
import subprocess
import sys
from urllib.parse import unquote

import pytest
from support.server import Send

from searchbench.datasets.hub import select
from searchbench.datasets.receipts import freeze_document
from searchbench.errors import UsageError

COMMIT = "c0ffee" + "0" * 34
CARD = """---
configs:
- config_name: results
  data_files: results/*.jsonl
- config_name: questions
  data_files:
  - split: latest
    path: questions/2026-01-08.jsonl
  - split: train
    path: questions/*.jsonl
---
# Weekly
"""
READ = """
import json, sys
from searchbench.benchmarks.registry import built_in
from searchbench.datasets.reading import read_dataset
from searchbench.errors import UsageError
for spec in sys.argv[1:]:
    try:
        dataset = read_dataset(spec, built_in(), {}, None).dataset
        print(json.dumps([dataset.slug, dataset.benchmark, [q.text for q in dataset.questions]]))
    except UsageError as error:
        print(json.dumps(str(error)))
"""


def hub(repos):
    def respond(seen):
        match = re.fullmatch(r"(?:/api)?/datasets/([^/]+/[^/]+)(?:/(\w+)/\w+/?(.*))?", unquote(seen.path))
        repo, action, name = match.groups() if match else (None, None, None)
        if repo not in repos:
            return Send({"error": "no"}, 404, {"x-error-code": "RepoNotFound"})
        files = {path: data.encode() if isinstance(data, str) else data for path, data in repos[repo].items()}
        tags = {path: hashlib.sha1(data).hexdigest() for path, data in files.items()}
        if action == "tree":
            return [
                {"type": "file", "path": path, "size": len(files[path]), "oid": tags[path]} for path in files
            ]
        if action == "resolve":
            return Send(files[name], headers={"etag": f'"{tags[name]}"', "x-repo-commit": COMMIT})
        return {"id": repo, "sha": COMMIT}

    return respond


def test_hub_datasets_download_once(serve, tmp_path, parquet):
    case = {"case_key": "c", "question": "Which?", "gold": [{"name": "Acme"}]}
    metadata = freeze_document(
        {"schema_version": "company-research-dataset-v1", "dataset": {"slug": "firms"}, "cases": [case]}
    )
    del metadata["cases"]
    repos = {
        "me/release": {"metadata.json": json.dumps(metadata), "data/test.jsonl": json.dumps(case)},
        "me/weekly": {
            "README.md": CARD,
            "questions/2026-01-01.jsonl": '{"question": "Old?"}\n{"question": "Always?"}\n',
            "questions/2026-01-08.jsonl": '{"question": "New?"}\n{"question": "Always?"}\n',
            "results/2026-01-08.jsonl": "{}",
        },
        "me/bare": {"data/test-00000-of-00001.parquet": parquet({"question": ["Who?"], "answer": ["Ada"]})},
    }
    server = serve(hub({repo: {".gitattributes": "#", **files} for repo, files in repos.items()}))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path)}
    (tmp_path / ".env").write_text("hf_token=hf_made_up")

    def read(*specs):
        command = [sys.executable, "-c", READ, *specs]
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert (done.returncode, done.stderr.decode()) == (0, "")
        return [json.loads(line) for line in done.stdout.splitlines()]

    expected = {
        "hf:me/release": ["firms", "companies", ["Which?"]],
        "hf:me/weekly:questions:latest": ["weekly-questions-latest", "citations", ["New?", "Always?"]],
        "answers:hf:me/weekly:questions:train": [
            "weekly-questions-train",
            "answers",
            ["Old?", "Always?", "New?"],
        ],
        "hf:me/bare": ["bare", "lookup", ["Who?"]],
    }
    *datasets, absent = read(*expected, "hf:me/absent")
    assert datasets == list(expected.values())
    assert "HF_TOKEN" in absent
    assert {seen.headers["authorization"] for seen in server.seen if "/me/" in seen.path} == {
        "Bearer hf_made_up"
    }
    assert not any("results/" in seen.path for seen in server.seen)

    server.seen.clear()
    assert read(*expected) == datasets
    assert server.seen == []

    environment["HF_HUB_OFFLINE"] = "1"
    assert "is not cached" in read("hf:me/other")[0]


FILES = ["README.md", "questions/2026-01-01.jsonl", "questions/2026-01-08.jsonl", "questions/old/x.jsonl"]


@pytest.mark.parametrize(
    ("card", "files", "config", "split", "chosen"),
    [
        (CARD, FILES, None, None, FILES[2:3]),
        (CARD, FILES, "questions", "train", FILES[1:3]),
        ("", ["train.csv", "test.csv", "dataset_infos.json"], None, None, ["test.csv"]),
        ("", ["a.csv", "b.csv"], None, "b", ["b.csv"]),
        (
            "---\nconfigs:\n- config_name: a\n  data_dir: a\n---\n",
            ["a/x.tsv", "b/x.tsv"],
            "a",
            None,
            ["a/x.tsv"],
        ),
    ],
)
def test_files_are_chosen_by_config_and_split(card, files, config, split, chosen):
    assert select("hf:me/x", card, files, config, split) == chosen


@pytest.mark.parametrize(
    ("card", "files", "config", "says"),
    [
        (CARD, FILES, "other", "no such config.*'results', 'questions'"),
        ("", ["a.csv", "b.csv"], None, "several splits.*'a', 'b'"),
        ("", ["model.bin"], None, "has no CSV"),
        ("---\nconfigs: 3\n---\n", FILES, None, "cannot be read"),
    ],
)
def test_a_doubtful_choice_is_refused(card, files, config, says):
    with pytest.raises(UsageError, match=says):
        select("hf:me/x", card, files, config, None)
