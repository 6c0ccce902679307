import datetime

import pytest

from searchbench.datasets.readers.number_formats import displayed

DAY = datetime.datetime.fromisoformat("2021-03-04T15:06:07")
ROWS = [["question", "answer"], ["Who?", "Ada"]]


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (7, "000", "007"),
        (1969.0, "General", "1969"),
        (0.1 + 0.2, "General", "0.3"),
        (7, "@", "7"),
        (2.5, "0", "3"),
        (1.5, "0.00", "1.50"),
        (1.5, "0.0#", "1.5"),
        (0.155, "0.0%", "15.5%"),
        (100000, "0.00E+00", "1.00E+05"),
        (1234567, "#,##0", "1,234,567"),
        (1600000, '0.0,,"M"', "1.6M"),
        (-1200, '"$"#,##0.00', "-$1,200.00"),
        (-1200, r"#,##0_);[Red]\(#,##0\)", "(1,200)"),
        (12, r"#,##0.00\ [$€-407]", "12.00 €"),
        (1200, '_("$"* #,##0_);_("$"* \\(#,##0\\);_("$"* "-"_);_(@_)', "$1,200"),
        (21341234, "00000-0000", "02134-1234"),
        (5551234567, r"[<=9999999]###\-####;\(###\)\ ###\-####", "(555) 123-4567"),
        (1.5, "# ?/?", "1 1/2"),
        (True, "General", "TRUE"),
        ("a_x000D_\nb", "General", "a\r\nb"),
        (DAY, "mm-dd-yy", "2021-03-04"),
        (DAY, "dd/mm/yyyy", "04/03/2021"),
        (DAY, "dd.mm.yy", "04.03.21"),
        (DAY, r"[$-409]dddd\,\ mmmm\ d\,\ yyyy;@", "Thursday, March 4, 2021"),
        (DAY, "mmm-yy", "Mar-21"),
        (DAY, "yyyy-mm-dd h:mm:ss", "2021-03-04 15:06:07"),
        (DAY.replace(hour=0, minute=0, second=0), "yyyy-mm-dd h:mm:ss", "2021-03-04"),
        (DAY.time(), "h:mm AM/PM", "3:06 PM"),
        (datetime.time(0, 3, 43, 130000), "m:ss.00", "3:43.13"),
        (datetime.timedelta(hours=26, minutes=5), "[h]:mm:ss", "26:05:00"),
    ],
)
def test_a_cell_reads_as_it_is_shown(value, number_format, text):
    assert displayed(value, number_format) == text


def test_formats_reach_the_gold_and_remarks_do_not(read, xlsx):
    rows = [["Question", "Answer"], ["Bond?", (7, "000"), None, "check this"], ["When?", DAY.date()]]
    dataset = read(xlsx(Sheet=rows), "set.xlsx")
    assert [question.answers for question in dataset.questions] == [("007",), ("2021-03-04",)]


def test_the_sheet_with_questions_is_found(read, xlsx):
    book = xlsx(Cover=[["Questions"], ["by Ada"]], Old=[*ROWS, ["Why?", "So"]], Data=ROWS, hidden=["Old"])
    assert len(read(book, "set.xlsx").questions) == 1
    assert len(read(book, "set.xlsx", sheet="old").questions) == 2


def test_two_likely_sheets_need_the_flag(refusal, xlsx):
    book = xlsx(A=ROWS, B=[*ROWS, [], ["Why?"]])
    assert "--sheet one of 'A', 'B'" in refusal(book, "set.xlsx")
    assert "--sheet" in refusal(xlsx(A=ROWS, B=[["question"], ["Why?"]]), "set.xlsx")
    assert "no such sheet" in refusal(book, "set.xlsx", sheet="C")
    assert "sheet 'B', row 4 has no answer" in refusal(book, "set.xlsx", sheet="B")
