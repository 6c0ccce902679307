import pytest
from support.datasets import parse_columns, read_dataset

from searchbench.errors import UsageError


@pytest.mark.parametrize(
    ("text", "benchmark"),
    [
        ("question,gold\nWho?,Acme|acme.com", "companies"),
        ("question,gold\nWho?,Acme; Bolt", "companies"),
        ("question,company\nWho?,Acme\nWho?,Bolt", "companies"),
        ("question,answer,category\nWho?,Ada,people", "lookup"),
        ("question,answer,company,domain\nWho?,Ada,Acme,acme.com", "lookup"),
        ("question,url\nWho?,example.com/ada", "lookup"),
        ("question,link\nWho?,https://example.com/ada", "lookup"),
        ("query,reference\nWho?,Ada did.\nWhy?,", "answers"),
        ("query,reference,source\nWho?,Ada did.,https://example.com", "answers"),
        ("query,category\nWho?,people", "answers"),
        ("question,source,name\nWho?,support tickets,Ada", "citations"),
        ("question,difficulty\nWho?,easy", "citations"),
    ],
)
def test_the_header_says_which_benchmark(read, text, benchmark):
    assert read(text).benchmark == benchmark


def test_a_prefix_overrides_the_benchmark(read):
    text = "question,answer\nWho?,Ada\n"
    assert read(text, prefix="answers:").questions[0].reference == "Ada"
    assert read(text, prefix="companies:").questions[0].gold[0].name == "Ada"
    assert read(text, prefix="citations:").questions[0].answers == ()
    assert read("question,gold\nWho?,Ada\n", prefix="lookup:").questions[0].answers == ("Ada",)
    assert read(text, prefix="answers:").receipt != read(text).receipt


@pytest.mark.parametrize("spec", [r"C:\sets\none.csv", r"lookup:C:\sets\none.csv"])
def test_a_drive_letter_is_part_of_the_path(spec):
    with pytest.raises(UsageError, match=r"^C:\\sets\\none.csv does not exist"):
        read_dataset(spec)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ('"Jaws" is by whom?\n\nIn Paris, Texas, why?\n', "set.txt"),
        ('# Ours\n1. "Jaws" is by whom?\n2. In Paris, Texas, why?', "set.md"),
        ('From Ada:\n- "Jaws" is by whom?\n- In Paris, Texas, why?', "set.txt"),
        ('Questions:\n\t"Jaws" is by whom?\n\tIn Paris, Texas, why?', "set"),
        ('question\n"""Jaws"" is by whom?"\nIn Paris, Texas, why?', "set.csv"),
        ('Questions\nquestion\n"""Jaws"" is by whom?"\n"In Paris, Texas, why?"', "set.csv"),
        ('```csv\nquestion\n"""Jaws"" is by whom?"\nIn Paris, Texas, why?\n```\n', "set.csv"),
        ('"""Jaws"" is by whom?"\nIn Paris, Texas, why?', "set.csv"),
        ('| question |\n|---|\n| """Jaws"" is by whom?"|\n| In Paris, Texas, why? |', "set.md"),
        ('// Ours\n["\\"Jaws\\" is by whom?", "In Paris, Texas, why?"]', "set.json"),
    ],
)
def test_a_plain_list(read, text, name):
    assert [q.text for q in read(text, name).questions] == ['"Jaws" is by whom?', "In Paris, Texas, why?"]


@pytest.mark.parametrize("name", ["set.csv", "set.txt"])
def test_a_query_that_looks_like_a_header_is_kept(read, name):
    dataset = read("query\nsearch\nbest shoes\nprompt\n", name)
    assert [question.text for question in dataset.questions] == ["search", "best shoes", "prompt"]


@pytest.mark.parametrize(
    "text",
    [
        '{"question": "Who?", "answer": "Ada"}',
        '{"data": [{"query": "Who?", "answers": ["Ada"]}]}',
        '{"version": 2, "our_set": [{"query": "Who?", "answer": "Ada"}]}',
        '{"questions": ["Who?"], "answers": ["Ada"]}',
        '{"question": {"0": "Who?"}, "answer": {"0": "Ada"}}',
        '{"a": {"question": "Who?", "answer": "Ada"}}',
    ],
)
def test_the_shapes_of_json(read, text):
    [question] = read(text, "set.json").questions
    assert (question.text, question.answers) == ("Who?", ("Ada",))


def test_json_numbers_stay_as_written(read):
    numbers = ["1e5", "1.50", "0", "false", "123456789012345678901234567890"]
    text = "\n".join(f'{{"id": {i}, "question": "Q{i}?", "answer": {n}}}' for i, n in enumerate(numbers))
    questions = read(text, "set.jsonl").questions
    assert [(q.id, *q.answers) for q in questions] == [(str(i), n) for i, n in enumerate(numbers)]


def test_parquet_numbers_lose_no_digit_and_gain_none(read, refusal, parquet):
    dataset = read(parquet({"question": ["A?", "B?"], "answer": [1969.0, 0.1]}), "set.parquet")
    assert [question.answers for question in dataset.questions] == [("1969",), ("0.1",)]
    assert "row 1 has no answer" in refusal(parquet({"question": ["A?"], "answer": [float("nan")]}))


def test_a_list_holds_alternatives_unless_it_is_marked_as_a_set(read):
    records = [{"question": f"{kind}?", "answer": ["A", "B"], "answer_type": kind} for kind in ("one", "set")]
    assert [q.answers for q in read(records, "set.json").questions] == [("A", "B"), ("A, B",)]


def test_aliases_and_urls(read):
    [question] = read(
        "question,answer,answer 2,aliases,urls\n"
        'Who?,"Lovelace, Ada",Ada,A. L.; Countess,"https://a.org/x_(y),https://b.org/1,2 (https://c.org)"'
    ).questions
    assert question.answers == ("Lovelace, Ada", "Ada", "A. L.", "Countess")
    assert question.urls == ("https://a.org/x_(y)", "https://b.org/1,2", "https://c.org")


def test_a_question_is_known_by_its_id_or_text_and_never_its_position(read):
    one = read("#,question,answer\n1,Who?,Ada\n2,Café?,Yes\n3,,\n", "One set.csv")
    two = read("question,answer\nCafe\u0301?,Yes\nquestion,answer\nWho?,Ada\n", "two.csv")
    assert [(q.id, q.text) for q in one.questions] == [(q.id, q.text) for q in two.questions[::-1]]
    assert one.receipt == two.receipt != read("question,answer\nWho?,Eve\nCafé?,Yes\n").receipt
    assert (one.slug, two.slug) == ("one-set", "two")


def test_receipts_and_ids_are_the_same_in_every_release(read):
    dataset = read("question,answer\nWho?,Ada\n")
    assert dataset.questions[0].id == "qd991a24e8e04"
    assert dataset.receipt == "sha256:990c563372456fd3169e96e9e0d3de2cf19942a84380259a3026ef7a52d7e19a"


def test_a_file_may_declare_its_slug_name_and_notice(read):
    declared = {"slug": "mine", "name": "My set", "notice": "Model-labelled."}
    dataset = read({"dataset": declared, "questions": ["Who?"]}, "other.json")
    assert dataset.model_dump(include=set(declared)) == declared


def test_flags_override_the_columns(read):
    text = "Our set\nKysymys;Vastaus;answer;id\nWho?;Ada;Eve;1\nWhy?;So;No;1\n"
    dataset = read(text, columns=parse_columns(["question=kysymys", "Answer = Vastaus", "id="]))
    assert [question.answers for question in dataset.questions] == [("Ada",), ("So",)]


@pytest.mark.parametrize("flags", [["answer"], ["colour=x"], ["answer=a", "answer=b"]])
def test_a_wrong_column_flag(flags):
    with pytest.raises(UsageError, match="--column"):
        parse_columns(flags)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("", "is empty"),
        ("question,answer\n", "has no questions"),
        ("id,question,answer\n7,Who?,Ada\n7,Why?,So\n", "row 3 repeats the id '7' of row 2"),
        ("question,answer\nWho?,Ada\nWho?,Eve\n", "row 3 repeats the question of row 2"),
        ('Title\n\nquestion,answer\n"Who\nelse?",Ada\nWhy?, \n', "row 5 has no answer"),
        ("question,answer,source\nWho?,,https://example.com\n", "row 2 has no answer"),
        ("question,url\nWho?,ask Ada\n", "row 2 has no URL"),
        ("question,answer\n,Ada\n", "row 2 has no question"),
        ("question,answer\nWho?,#N/A\n", "spreadsheet error"),
        ("question,query,answer\nWho?,who,Ada\n", "'question' or 'query'; choose with --column question="),
        ("question,answer,expected answer\nWho?,Eve,Ada\n", "--column answer="),
        ("question,answer,answer\nWho?,Eve,Ada\n", "--column answer="),
        ("question,gold\nWho?,Ada\n", "`companies:` or `lookup:`"),
        ("question,company\nWho runs it?,Acme\n", "`companies:` or `citations:`"),
        ("question,Bob's answer\nWho?,Ada\n", "may hold the answers"),
        ("question,\nWho?,Ada\n", "column 2 has no header"),
        ("question\nWho?,Ada\n", "line 2 looks like a row of a table"),
        ("Who?,Ada\nWhy?,So\n", "no question column"),
        ("Kysymys\nWho?\n", "no question column"),
        ("question,answer\nHow many?,1,000\n", "row 2 has more cells"),
        ("question,answer,note\nWho?,Ada,\nIn Paris, who?,Eve,\n", "row 3 has more cells"),
        ("question,answer,url\nIn Paris, who?,Eve\n", "'Eve' where a URL belongs"),
        ('question,answer\nWho?,"Ada\nWhy?,So\n', "row 2 opens a quote"),
        ('question,answer\n"Jaws" is by?,Ada\n', "row 2 has text after a closing quote"),
        ("question,answer,note\nWho?,Ada,x\nWhy?,Bec", "row 3 stops before its last column"),
        ("question,answer\nWho?,Ada".encode("utf-16")[:-1], "save it as UTF-8"),
        ("question,answer\nWho?,Ada".encode("utf-16-le"), "save it as UTF-8"),
        ("question,answer\nWho?,Hélène Métin\n".encode("mac_roman"), "save it as UTF-8"),
        ("<!DOCTYPE html>\n<p>Sign in</p>", "not in a form"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "save it as plain xlsx"),
        ('{"question": "Who?"}\n{"question": "Wh', "cut off at line 2"),
        ('[{"question": "Who?"},\n', "cut off"),
        ('[\n{"question": "Who?",}]', "not valid JSON at line 2"),
        ('{"question": "Who?", "answer": "A", "answer": "B"}', "'answer' appears twice"),
        ('{"question": "Who?", "answer": "A"}\n{"question": "Why?"}', "line 2 has no answer"),
        ('{"question": "Who?"}\n{"qestion": "Why?"}', "line 2 has no question"),
        ('[{"question": "Who?", "answer": {"en": "A"}}]', "item 1 under 'answer' holds"),
        ('{"questions": ["A?", "B?"], "answers": ["a"]}', "one entry for each question"),
        ('{"schema_version": "searchbench-dataset-v2", "questions": ["A?"]}', "upgrade"),
    ],
)
def test_a_refusal_names_the_place_and_the_fix(refusal, content, says):
    assert says in refusal(content)


def test_a_list_is_not_a_table_in_disguise(refusal):
    assert "line 1 looks like a row" in refusal("Who?\tAda\n", "set.txt")


def test_a_flag_must_name_a_column_that_exists(refusal):
    assert "one of 'question', 'answer'" in refusal("question,answer\nWho?,Ada\n", columns={"answer": "x"})
