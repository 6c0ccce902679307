import contextlib
import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import sample
from support.datasets import freeze, read_dataset, read_whole

from searchbench.datasets import limits
from searchbench.datasets.readers.qrels import parse_qrels
from searchbench.errors import UsageError

QUERIES = '51\t"lift" & drag\n52\tsearch\n'
QRELS = "51 0 a 2\n51 0 b 0\n52 0 a 1\n"
JUDGED = [("51", '"lift" & drag', {"a": 2, "b": 0}), ("52", "search", {"a": 1})]


@pytest.fixture
def judged(read, write):
    def questions(queries=QUERIES, qrels=QRELS, name="queries.tsv", **flags):
        dataset = read(queries, name, qrels=write(qrels, "qrels.txt"), **flags)
        assert dataset.benchmark == "relevance"
        return [(question.id, question.text, question.judgments) for question in dataset.questions]

    return questions


@pytest.mark.parametrize(
    "qrels",
    [
        "51\tQ0\ta\t2\r\n51  Q0  b  -2\r\n\r\n52 4.5 a 1.0\r\n52 0 a 1",
        "51 a 2\n51 b 0\n52 a 1\n",
        "query-id\tcorpus-id\tscore\n51\ta\t2\n51\tb\t0\nquery-id\tcorpus-id\tscore\n52\ta\t1\n",
        'doc_id,query_id,relevance\n"a",51,2\nb,51,0\na,52,1\n',
        gzip.compress(QRELS.encode(), mtime=0),
    ],
)
def test_the_forms_of_qrels(judged, qrels):
    assert judged(qrels=qrels) == JUDGED


@pytest.mark.parametrize(
    ("name", "queries"),
    [
        ("queries.txt", QUERIES),
        ("queries.tsv", '"51"\t"""lift"" & drag"\n"52"\t"search"\n'),
        ("queries.tsv.gz", gzip.compress(QUERIES.encode(), mtime=0)),
        ("q.csv", 'qid,query,answer,url\n51,"""lift"" & drag",x,y\n52,search,,\n'),
        (
            "queries.jsonl",
            '{"_id": "51", "text": "\\"lift\\" & drag", "metadata": {}}\n{"_id": 52, "text": "search"}',
        ),
        (
            "topics.51-52",
            '<top>\n<num> Number: 051\n<dom> Air\n<title> Topic: "lift"\n& drag\n\n<desc> More\n</top>\n'
            "<top><num>52</num><title>search</title></top>",
        ),
        (
            "topics.xml",
            '<?xml version="1.0"?>\n<topics>\n<topic number="51" type="faceted">\n'
            '<query>"lift" &amp; drag</query><subtopic number="1">More</subtopic></topic>\n'
            "<topic number='52'><query>search</query></topic></topics>",
        ),
    ],
)
def test_the_forms_of_queries(judged, name, queries):
    assert judged(queries, name=name) == JUDGED


def test_queries_with_no_header_need_no_qrels(read):
    assert [(q.id, q.text) for q in read(QUERIES, "q.tsv").questions] == [row[:2] for row in JUDGED]


def test_nothing_is_merged(judged):
    assert [row[:2] for row in judged("51\ttea\n52\ttea\n")] == [("51", "tea"), ("52", "tea")]


def test_the_unjudged_are_dropped_before_the_limit(notes, write, monkeypatch):
    monkeypatch.setattr(limits, "QUESTIONS", 2)
    said = notes(QUERIES + "53\tx\n54\ty\n", qrels=write(QRELS + "99 0 a 1\n", "qrels.txt"))
    assert "2 lines with no judgment" in said
    assert "1 id with no query in set.csv, such as '99'" in said


@pytest.mark.parametrize(
    ("given", "says"),
    [
        ({"qrels": "q51 0 a 1\n"}, "such as '51' and the qrels such as 'q51'"),
        ({"qrels": "51 Q0 a 1 12.5 bm25\n"}, "line 1 looks like a run file"),
        ({"qrels": "".join(f"51\td{n}\t{n}\n" for n in range(1, 20))}, "line 10 looks like a run file"),
        ({"qrels": "qid,docno,rank,score\n51,a,1,3\n"}, "line 1 looks like a run file"),
        ({"qrels": "51 a 0.73\n"}, "line 1 has the grade '0.73'"),
        ({"qrels": QRELS + "51 0 a 1\n"}, "line 4 grades the document 'a' for the query '51' 1"),
        ({"qrels": QRELS + "52 0 7"}, "line 4 holds '52 0 7'"),
        ({"qrels": "\n"}, "has no judgments"),
        ({"qrels": gzip.compress(QRELS.encode(), mtime=0)[:-9]}, "cut-off gzip"),
        ({"prefix": "lookup:"}, "drop --qrels"),
        ({"queries": "query\ntea\n"}, "no id column"),
        ({"queries": QUERIES + "51\tagain\n"}, "line 3 repeats the id '51' of line 1"),
        ({"queries": QUERIES + "53 spaces\n"}, "line 3 is not an id, a tab and a query"),
        ({"queries": "<top><num>51<title>lift</top><top><num>52<title>sea"}, "topic 2 lacks"),
    ],
)
def test_a_refusal_names_the_place(judged, given, says):
    with pytest.raises(UsageError) as caught:
        judged(**given)
    assert says in str(caught.value)


def test_missing_qrels_are_named(read):
    with pytest.raises(UsageError, match=r"^nowhere.txt cannot be read"):
        read(QUERIES, qrels="nowhere.txt")


def test_judgments_count_in_the_receipt_in_any_order(read, write):
    def receipt(qrels):
        return read(QUERIES, qrels=write(qrels, "qrels.txt")).receipt

    assert receipt(QRELS) == receipt("\n".join(QRELS.split("\n")[::-1])) != receipt(QRELS + "52 0 c 0\n")


def test_cranfield_reads_and_freezes(tmp_path):
    queries, qrels = (str(sample(f"relevance/cranfield_{name}")) for name in ("queries.tsv", "qrels.txt"))
    dataset, frozen = freeze(queries, tmp_path / "frozen.json", qrels=qrels)

    assert len(dataset.questions) == 113
    assert sum(len(question.judgments) for question in dataset.questions) == 971
    assert read_dataset(str(frozen)) == dataset
    assert not read_whole(str(frozen)).notes


IDS = st.text("ab01-_:/é", min_size=1, max_size=5)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.dictionaries(IDS, st.dictionaries(IDS, st.integers(-2, 4), min_size=1), min_size=1),
    st.sampled_from(["{} 0 {} {}", "{}\tQ0\t{}\t{}", " {}  {} {} "]),
)
def test_any_qrels_read_back(qrels, form):
    text = "\n".join(form.format(query, *pair) for query, grades in qrels.items() for pair in grades.items())
    expected = {query: {d: max(grade, 0) for d, grade in grades.items()} for query, grades in qrels.items()}
    assert parse_qrels(text, "qrels") == expected


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from(["", "qid\tdocid\tscore\n", "qid,docid,score\n"]), st.text('a1-. \t\n",;', max_size=30)
)
def test_damaged_qrels_give_no_traceback(header, text):
    with contextlib.suppress(UsageError):
        assert parse_qrels(header + text, "qrels")


def test_a_table_of_judgments_may_have_a_last_column_with_blanks(read, write):
    qrels = write("qid,docid,grade,remark\n1,a,2,\n1,b,0,spam\n", "qrels.csv")
    assert read("1\ttea\n", "queries.tsv", qrels=qrels).questions[0].judgments == {"a": 2, "b": 0}
