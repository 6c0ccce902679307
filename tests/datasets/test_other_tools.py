"""Files that were made for other tools, and the notes on what was not read."""

import pytest


@pytest.mark.parametrize(
    ("cells", "answers", "is_set"),
    [
        ("icontains: Tungsten,", ("Tungsten",), False),
        (",equals:12:30", ("12:30",), False),
        ("Alien: Covenant,", ("Alien: Covenant",), False),
        ("https://a.org/x,", ("https://a.org/x",), False),
        ('"contains: Paris, Texas",', ("Paris, Texas",), False),
        ('"icontains-any: UK, ""1,000"",Britain",', ("UK", "1,000", "Britain"), False),
        ('"contains-all:red,blue",', ("red, blue",), True),
        ("contains:red,icontains:blue", ("red, blue",), True),
    ],
)
def test_assertions_on_text_give_the_gold(read, cells, answers, is_set):
    [question] = read(f"question,__expected1,__expected2\nWhich?,{cells}\n").questions
    assert (question.answers, question.answer_is_set) == (answers, is_set)


@pytest.mark.parametrize(
    "cell",
    [
        *("not-contains: Ada", "llm-rubric: is kind", "regex: A.a", "similar(0.8):Ada", "is-json", "fn:true"),
        *("javascript: output.length", "file://check.py", "contains:", "equals: {{name}}", "latency(100)"),
    ],
)
def test_other_assertions_are_refused_by_row(refusal, cell):
    assert "row 3 under '__expected'" in refusal(f"question,__expected\nWho?,Ada\nWhy?,{cell}\n")


def test_assertions_need_their_header(read):
    assert read("question,expected\nWhat?,contains: nuts\n").questions[0].answers == ("contains: nuts",)
    assert (
        read("question,__expected\nWho?,contains: Ada\n", prefix="answers:").questions[0].reference == "Ada"
    )


@pytest.mark.parametrize(
    "gold",
    [
        {"value": "Tungsten", "aliases": ["Wolfram", "Tungsten"], "normalized_value": "x", "type": "Entity"},
        {"Aliases": ["Wolfram"], "Value": "Tungsten"},
        {"text": ["Tungsten", "Wolfram", "Tungsten"], "answer_start": [1, 9, 1]},
        [{"text": "Tungsten", "answer_start": 1}, {"text": "Wolfram", "answer_start": 9}],
        "{'aliases': ['Wolfram'], 'value': 'Tungsten'}",
    ],
)
def test_nested_gold(read, gold):
    [question] = read([{"question": "W?", "answer": gold}], "set.json").questions
    assert question.answers == ("Tungsten", "Wolfram")


def test_an_answer_may_be_a_piece_of_json(read):
    assert read([{"question": "How?", "answer": '{"a": 1}'}], "set.json").questions[0].answers == (
        '{"a": 1}',
    )


@pytest.mark.parametrize(
    ("path", "answers"),
    [("out.spans.en", ("A", "B")), ("out.spans.1.en", ("B",)), ("out.flat", ("C",)), ("assert", ("D",))],
)
def test_a_column_may_be_a_dotted_path(read, refusal, path, answers):
    record = {
        "vars": {"q": "Who?"},
        "out": {"spans": [{"en": "A"}, {"en": "B"}], "flat": "no"},
        "out.flat": "C",
        "assert": [{"type": "icontains", "value": "D"}],
    }
    [question] = read([record], columns={"question": "vars.q", "answer": path}).questions
    assert (question.text, question.answers) == ("Who?", answers)
    assert "no columns named 'vars.x'" in refusal([record], columns={"question": "vars.x"})


def test_every_unread_column_is_named(notes):
    others = [f"extra{n}" for n in range(20)]
    said = notes(f"question,anwser,empty,{','.join(others)}\nWho?,Ada,,{','.join(others)}\n")
    assert all(f"'{header}'" in said for header in ["anwser", *others])
    assert said.endswith("add --column answer=anwser.")
    assert "empty" not in said
    assert notes("question,answer\nWho?,Ada\n") == ""
    assert notes("question,answer,owner,\nWho?,Ada,Ann,x\n") == (
        "In set.csv, the columns 'owner', number 4 are not read for scoring."
    )


def test_dropped_lines_are_counted_with_the_way_to_keep_them(read, notes):
    text = "tea\n# of staff at acme\n#hashtag\n## Later\n"
    said = notes(text, "set.txt")
    assert "2 lines dropped" in said
    assert "line 2, '# of staff at acme'" in said
    assert ".csv under the header `question`" in said
    assert len(read("question\n" + text).questions) == 4
    assert "leaves out 2 rows above it" in notes("tea\njam\nsearch\nbread\n")
