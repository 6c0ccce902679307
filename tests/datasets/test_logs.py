import csv
import io
import json
from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support.datasets import freeze, read_dataset

from searchbench.benchmarks.registry import built_in
from searchbench.datasets import limits, reading
from searchbench.datasets.schema import Column, DatasetSchema

AS_LOG = {"prefix": "relevance:"}
LOG = "time,query\n1,red kettle\n2,Café Köln\n3,Red  kettle\n4,\n5,CAFE\u0301 köln\n6,ｒｅｄ kettle\n7,東京\n"


def asked(dataset):
    return [(question.text, question.frequency) for question in dataset.questions]


def test_repeats_are_merged_and_counted(read, notes):
    assert asked(read(LOG, **AS_LOG)) == [("red kettle", 3), ("Café Köln", 2), ("東京", 1)]
    said = notes(LOG, **AS_LOG)
    assert "6 lines hold 3 questions" in said
    assert "1 line with no query is skipped" in said


@pytest.mark.parametrize(
    ("text", "benchmark"),
    [
        ("query\ntea\ntea\n", "relevance"),
        ("query,results,response_ms,corrected_query\ntea,3,20,x\ntea,4,31,x\n", "relevance"),
        ("uid,query\nann,tea\nann,jam\nbob,tea\n", "relevance"),
        ("query\ntea\nTea\n", "citations"),
        ("id,query\n1,tea\n2,tea\n", "citations"),
        ("query,count\ntea,2\njam,x\n", "citations"),
    ],
)
def test_only_repeats_that_would_be_refused_make_a_log(read, text, benchmark):
    assert read(text).benchmark == benchmark


def test_other_repeats_point_to_the_prefix(notes, refusal):
    assert "`relevance:`" in notes("id,query\n1,tea\n2,tea\n")
    assert "`relevance:`" in refusal("query,url\ntea,a.com\ntea,b.com\n")
    assert "may hold the answers" in refusal("question,Bob's answer\nWho?,Ada\nWho?,Ada\n")


def test_the_caller_chooses_only_for_a_file_without_gold(read):
    asked = []

    def choose(slug, content):
        asked.append((slug, content))
        return built_in()["relevance"] if content == "questions" else None

    assert read("query,results\ntea,3\n", "My log.csv", without_gold=choose).benchmark == "relevance"
    assert read("query,category\ntea,food\n", "b.csv", without_gold=choose).benchmark == "answers"
    assert read("query,answer\ntea,leaf\n", without_gold=choose).benchmark == "lookup"
    assert read("query\ntea\n", prefix="citations:", without_gold=choose).benchmark == "citations"
    assert asked == [("my-log", "questions"), ("b", "categories")]
    assert read("query\ntea\n", without_gold=lambda *_: None).benchmark == "citations"


def test_a_lines_columns_are_not_the_questions(read):
    text = "id,uid,query,url,results\n1,ann,tea,/a,3\n2,bob,Tea,none,0\n1,ann,jam,,1\n"
    tea, jam = read(text, **AS_LOG).questions
    assert (tea.frequency, tea.urls, tea.metadata) == (2, (), {})
    assert tea.id == read("id,query\n7,TEA\n8,tea\n", **AS_LOG).questions[0].id
    assert read("id,query\n7,TEA\n7,tea\n", **AS_LOG).questions[0].id == "7"
    assert jam.id == read("uid,query\nann,jam\n", **AS_LOG).questions[0].id != "ann"


def test_a_benchmarks_own_column_is_kept(write):
    schemas = {**built_in(), "mine": DatasetSchema(name="mine", gold="judgments", columns=[Column("market")])}
    read = reading.read_dataset(write("query,market,user\ntea,uk,ann\n"), schemas, {}, None)
    assert read.dataset.questions[0].metadata == {"market": "uk"}


@pytest.mark.parametrize(
    "text",
    [
        'search,count,nbHits\ntea,"1,234",7\n,9,1\njam,5,2\nTea,6,7\n',
        'Top queries,Clicks,Impressions,CTR\ntea,3,"1,240",1%\njam,0,5,0%\nold,0,0,0%\n',
        "# Our site\n\nSearch term;Event count\ntea;1.240\njam;5\nTotal;1 245\n",
        "query,count\nTotal,1245\ntea,1240\njam,5\n",
        "query,count\ntea,1240\n,9\njam,5\nGrand Total,1254\n",
        "query\tCOUNT(*)\ntea\t1240.0\njam\t5\n",
        '[{"query": "tea", "searches": 1240}, {"query": "jam", "searches": "5"}]',
    ],
)
def test_an_aggregated_log_adds_up(read, text):
    assert asked(read(text, **AS_LOG)) == [("tea", 1240), ("jam", 5)]


@pytest.mark.parametrize("count", ["", "-1", "1.5", "2.000", "1.2K", "many"])
def test_a_bad_count_is_refused_by_row(read, refusal, count):
    text = f"query,count\ntea,2\njam,{count}\n"
    assert "row 3 under 'count'" in refusal(text, **AS_LOG)
    assert asked(read(text, columns={"frequency": ""}, **AS_LOG)) == [("tea", 1), ("jam", 1)]


def test_other_benchmarks_read_no_counts_or_keywords(read, xlsx):
    [question] = read("prompt,keywords,answer,count\nWho?,people,Ada,3\n").questions
    assert (question.text, question.frequency) == ("Who?", 1)
    assert question.metadata == {"keywords": "people", "count": "3"}
    book = xlsx(Glossary=[["Term", "Meaning"], ["a", "b"]], Asked=[["query"], ["tea"]])
    assert asked(read(book, "set.xlsx")) == [("tea", 1)]


def test_the_limit_is_on_distinct_questions(read, refusal, monkeypatch):
    monkeypatch.setattr(limits, "QUESTIONS", 3)
    assert len(read(LOG, **AS_LOG).questions) == 3
    assert "limit of 3 questions" in refusal(LOG + "8,jam\n", **AS_LOG)


def test_a_frozen_log_reads_back(write, read, tmp_path):
    dataset, frozen = freeze("relevance:" + write(LOG), tmp_path / "frozen.json")
    assert read_dataset(str(frozen)) == dataset
    assert json.loads(frozen.read_text(encoding="utf-8"))["questions"][0]["frequency"] == 3
    assert read(LOG + "8,東京\n", **AS_LOG).receipt == dataset.receipt


QUERIES = ["red kettle", "zoë, again", '"exact" words', "# of staff", "007", "東京 天気"]
SPELLINGS = [
    str,
    str.upper,
    lambda text: text.replace(" ", " \xa0"),
    lambda text: text.replace("ë", "e\u0308"),
]
LINES = st.lists(
    st.tuples(st.sampled_from(QUERIES), st.sampled_from(SPELLINGS), st.integers(1, 9)), min_size=1
)


@settings(max_examples=40, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(first=LINES, later=LINES)
def test_appending_changes_only_counts(read, first, later):
    def questions(lines):
        rows = [(key, spell(query)) for query, spell, key in lines]
        csv.writer(text := io.StringIO()).writerows([("user", "query"), *rows])
        return read(text.getvalue(), **AS_LOG).questions

    before, after = questions(first), questions(first + later)
    assert [(q.id, q.text) for q in before] == [(q.id, q.text) for q in after[: len(before)]]
    assert [q.frequency for q in after] == list(Counter(line[0] for line in first + later).values())


def test_quotes_that_people_typed_are_text_in_a_tab_separated_log(read):
    queries = ['"red shoes', "cap", 'monitor 27"', '"exact phrase" socks']
    text = "time\tquery\n" + "".join(f"{n}\t{query}\n" for n, query in enumerate(queries))
    assert [question.text for question in read(text, "log.tsv", **AS_LOG).questions] == queries


def test_an_exporters_placeholders_and_totals_are_no_queries(read):
    text = "Search term,Event count\n,9,Grand total\n(not set),5\n<empty search>,1\ntea,3\n"
    assert [(question.text, question.frequency) for question in read(text, **AS_LOG).questions] == [
        ("tea", 3)
    ]


@pytest.mark.parametrize("word", ["Search...", "questions", "task"])
def test_a_query_that_could_name_a_column_is_no_header(read, word):
    counted = read(f"Search term,Count\ntea,9\n{word},5\njam,2\n", **AS_LOG)
    assert asked(counted) == [("tea", 9), (word, 5), ("jam", 2)]
    assert asked(read(f"Keyword\ntea\n{word}\n", **AS_LOG)) == [("tea", 1), (word, 1)]
    assert asked(read("Keywords\nquestion\ntea\n")) == [("tea", 1)]


@pytest.mark.parametrize("line", ["     {n} {query}", "{query},{n}", "{query}    {n}"])
def test_counts_in_a_plain_list_are_pointed_out(notes, line):
    text = "".join(line.format(n=n, query=query) + "\n" for n, query in enumerate(["tea", "jam", "oil"]))
    assert "if it is a count" in notes(text, "log.txt", **AS_LOG)
    assert not notes("iphone 15\n2 for 1\nwindows 11\n", "log.txt", **AS_LOG)


@pytest.mark.parametrize("text", ["Keywords\ntext\ntea\n", "Keywords,\nprompt,2024 notes\ntea,\n"])
def test_a_title_that_could_be_a_logs_header_gives_way_to_the_header_below_it(read, text):
    assert asked(read(text)) == [("tea", 1)]
