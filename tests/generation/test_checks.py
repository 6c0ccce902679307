import pytest

from searchbench.generation.pages.checks import Drop, check_attempt, check_draft
from searchbench.generation.pages.prompts import Attempt, Draft, read_attempt, read_draft

PAGE = "In March 2027 Mira Okafor opened the Parisian depot, which cost $2.5 million."
OPENED = Draft("Who opened the tram depot of Lyon in 2027?", "Mira Okafor")


@pytest.mark.parametrize(
    ("question", "answer", "drop"),
    [
        ("What did the depot cost?", "2,500,000 dollars", None),
        ("What did the depot cost?", "$5 million", Drop.NOT_IN_PAGE),
        ("Where is the depot?", "Paris", Drop.NOT_IN_PAGE),
        ("Who is the author of the article on depots in Tram Weekly?", "Mira Okafor", None),
        ("Who sang Yesterday in the last week of 2026?", "Mira Okafor", None),
        ("Who is named in this blog post?", "Mira Okafor", Drop.NEEDS_PAGE),
        ("Whom does the author thank?", "Mira Okafor", Drop.NEEDS_PAGE),
        ("Who opens depots, according to the text?", "Mira Okafor", Drop.NEEDS_PAGE),
        ("Who opened a depot yesterday?", "Mira Okafor", Drop.NEEDS_PAGE),
        ("In 2027, who opened Lyon's tram depot?", "mira okafor", Drop.REPEAT),
        ("When was the tram depot of Lyon opened?", "March 2027", None),
    ],
)
def test_a_draft_is_checked_against_its_page_and_the_earlier_ones(question, answer, drop):
    assert check_draft(Draft(question, answer), PAGE, [OPENED]) == drop


@pytest.mark.parametrize(
    ("guess", "drop"),
    [("I think MIRA OKAFOR.", Drop.KNOWN), ("Okafor", Drop.KNOWN), ("Mira Chen", None), ("", None)],
)
def test_a_question_is_known_if_the_guess_has_its_answer_or_a_part_of_it(guess, drop):
    assert check_attempt(OPENED, Attempt(guess, stands_alone=True)) == drop


def test_replies_are_read_as_models_without_a_schema_write_them():
    assert read_draft('```json\n{"question": "When?", "answer": 1998}\n```') == Draft("When?", "1998")
    assert read_attempt('{"answer": null, "stands_alone": "False"}') == Attempt("", stands_alone=False)
    unreadable = ["", "[]", "I cannot.", '{"question": "Who?"}', '{"question": "Who?", "answer": ["A"]}']
    assert [read_draft(reply) for reply in unreadable] == [None] * 5
    assert check_attempt(OPENED, read_attempt("")) == Drop.UNREADABLE
