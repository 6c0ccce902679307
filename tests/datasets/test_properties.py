"""A known dataset, written in a random form, reads back the same; a damaged one never gives a traceback."""

import contextlib
import csv
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.datasets import read_dataset

from searchbench.datasets.model import Question
from searchbench.datasets.questions import question_id
from searchbench.datasets.receipts import receipt_of
from searchbench.errors import UsageError

AWKWARD = ["007", "None", "NA", "null", "1e5", "1.50", "03/04/2021", "TRUE", "-", "[1, 2]", "Zoë", "€5"]
WESTERN = ["a, b", "c; d", "e\tf", 'say "hi"', "two\nlines", "l'été", "x | y", "plain"]
OTHER_SCRIPTS = ["東京", "Москва", "القاهرة", "👩‍🔬"]
HEADERS = [
    ["question", "Question", " QUERY ", "Problem", "Question text:"],
    ["answer", "Expected Answer", "ANSWER", "ground_truth", "Answer (short)"],
    ["category", "Category", "topic"],
]
TITLES = [[], [["Questions"]], [["Our test set, v2; draft"], [], ["Owner", "Zoë"]]]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mes données")


def delimited(rows, draw, encoding):
    text = io.StringIO()
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    csv.writer(text, delimiter=draw(st.sampled_from(",;\t")), quoting=quoting, lineterminator="\n").writerows(
        rows
    )
    whole = text.getvalue() if draw(st.booleans()) else text.getvalue().removesuffix("\n")
    return whole.replace("\n", draw(st.sampled_from(["\n", "\r\n", "\r"]))).encode(encoding)


def save(rows, draw, encoding, folder, xlsx, parquet):
    """Write a header and rows in some form, and give the path."""
    order = draw(st.permutations(range(len(rows[0]))))
    header, *body = ([row[column] for column in order] for row in rows)
    records = [dict(zip(header, row, strict=True)) for row in body]
    by_column = {name: [record[name] for record in records] for name in header}
    suffix = draw(st.sampled_from(["csv", "tsv", "txt", "xlsx", "json", "jsonl", "parquet"]))
    if suffix == "parquet":
        data = parquet(by_column)
    elif suffix == "json":
        document = draw(st.sampled_from([records, {"questions": records}, by_column]))
        data = json.dumps(document, ensure_ascii=draw(st.booleans()), indent=1).encode(encoding)
    elif suffix == "jsonl":
        data = "\r\n\r\n".join(json.dumps(record, ensure_ascii=False) for record in records).encode(encoding)
    else:
        margin = [""] * draw(st.integers(0, 2))
        grid = [margin + row + margin for row in (header, *body)]
        grid.insert(draw(st.integers(0, len(grid) - 1)), [""] * len(grid[0]))
        grid = draw(st.sampled_from(TITLES)) + grid
        data = xlsx(Sheet=grid) if suffix == "xlsx" else delimited(grid, draw, encoding)
    path = folder / f"set.{suffix}"
    path.write_bytes(data)
    return str(path)


@settings(max_examples=150)
@given(data=st.data(), encoding=st.sampled_from(ENCODINGS))
def test_lookup_reads_back_from_any_form(data, encoding, folder, xlsx, parquet):
    word = st.sampled_from(AWKWARD + WESTERN + (OTHER_SCRIPTS if encoding != "cp1252" else []))
    words = data.draw(st.lists(st.tuples(word, word), min_size=1, max_size=5))
    rows = [[f"What is {subject} ({n})?", answer, "fact"] for n, (subject, answer) in enumerate(words)]
    header = [data.draw(st.sampled_from(names)) for names in HEADERS]
    dataset = read_dataset(save([header, *rows], data.draw, encoding, folder, xlsx, parquet))
    known = tuple(Question(id=question_id(q), text=q, answers=(a,), category=c) for q, a, c in rows)
    assert (dataset.benchmark, dataset.questions) == ("lookup", known)
    assert dataset.receipt == receipt_of("lookup", reversed(known))


@given(data=st.data(), encoding=st.sampled_from(ENCODINGS), one_a_row=st.booleans())
def test_companies_read_back_from_any_form(data, encoding, one_a_row, folder, xlsx, parquet):
    company = st.sampled_from(
        [("Nestlé", "nestle.com"), ("Acme, Inc.", "acme.io"), ("3M", "3m.com"), ("NA", "na.de")]
    )
    sets = data.draw(st.lists(st.lists(company, min_size=1, unique=True), min_size=1, max_size=3))
    known = {f"Which firms, of kind {n}?": gold for n, gold in enumerate(sets)}
    if one_a_row:
        rows = [
            ["Question", "Company name", "Website"],
            *([q, *c] for q, gold in known.items() for c in gold),
        ]
    else:
        rows = [["Query", "GOLD"], *([q, "; ".join(map("|".join, gold))] for q, gold in known.items())]
    dataset = read_dataset(save(rows, data.draw, encoding, folder, xlsx, parquet))
    assert dataset.benchmark == "companies"
    assert {q.text: [(c.name, c.domain) for c in q.gold] for q in dataset.questions} == known


def survives(path, data, prefix=""):
    """Reading ends in a dataset that a manifest can store, or in one printable sentence."""
    path.write_bytes(data)
    try:
        dataset = read_dataset(f"{prefix}{path}")
    except UsageError as error:
        return str(error).isprintable()
    return bool(dataset.questions and dataset.model_dump_json())


PREFIXES = st.sampled_from(["", "", "companies:", "lookup:", "answers:"])
KEYS = "question answer gold company domain url id name aliases cases questions dataset slug benchmark"
KEYS += " case_key content_sha256 problem metadata canary constraints category"
PIECES = st.sampled_from(
    [*KEYS.split(), *",;\t|\n\r\"'[]{}():\\? \x00\x1bé\ud800", "a.com", "browsecomp", "[{", "```"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.lists(PIECES, max_size=4).map("".join),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=4)
    ),
    max_leaves=8,
)


@settings(max_examples=200)
@given(
    header=st.lists(st.sampled_from(KEYS.split()), max_size=3),
    pieces=st.lists(PIECES, max_size=25),
    suffix=st.sampled_from(["csv", "txt", "json"]),
    prefix=PREFIXES,
)
def test_any_text_survives(header, pieces, suffix, prefix, folder):
    text = ",".join(["question", *header]) + "\nWhy?," + "".join(pieces)
    assert survives(folder / f"fuzz.{suffix}", text.encode(errors="surrogatepass"), prefix)


@settings(max_examples=150)
@given(fields=st.dictionaries(st.sampled_from(KEYS.split()), VALUES, max_size=3), prefix=PREFIXES)
def test_any_json_survives(fields, prefix, folder):
    record = {"question": "Why?", **fields}
    for document in (fields, [record], {**fields, "cases": [record]}):
        assert survives(folder / "fuzz.json", json.dumps(document).encode(), prefix)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_a_damaged_binary_file_survives(suffix, folder, xlsx, parquet):
    whole = {
        "xlsx": xlsx(Sheet=[["question", "answer"], ["Why?", (7, "000")]]),
        "parquet": parquet({"question": ["Why?"], "answer": [["So", "Thus"]]}),
    }[suffix]
    for at in range(0, len(whole), len(whole) // 60):
        assert survives(folder / f"fuzz.{suffix}", whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        (folder / f"cut.{suffix}").write_bytes(whole[:at])
        with pytest.raises(UsageError):
            read_dataset(str(folder / f"cut.{suffix}"))


@pytest.mark.parametrize("unit", ["(", ")", "a.", "'a' ", " ", "|", ",", "\\", "http://", "-"])
def test_a_long_repetitive_cell_does_not_hang(unit, folder):
    """A pattern that backtracked would take minutes on these."""
    long = unit * (60_000 // len(unit))
    for role, start in (("answer", "["), ("url", "http://a"), ("gold", "A|"), ("gold", "A")):
        (folder / "long.json").write_text(json.dumps([{"question": "Why?", role: f"{start}{long}!"}]))
        with contextlib.suppress(UsageError):
            assert read_dataset(str(folder / "long.json")).questions
    assert survives(folder / "long.txt", f"a{long}!".encode())
