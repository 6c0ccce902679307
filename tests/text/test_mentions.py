import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searchbench.text.mentions import Text, without_markup

FOUND = {
    "-40 degrees": ["at −40 degrees", "(-40°C)", "minus forty degrees", r"at \-40 degrees", "–40 °F"],
    "40 degrees": ["30-40 degrees", "30 - 40 degrees", "30 –40 degrees", "+/-40°", "- 40 degrees"],
    "-$5 million": ["$-5M", "lost −$5.0 million"],
    "COVID-19": ["Covid 19", "COVID−19"],
    "1995": ["1990-1995", "(1990)–1995", "mid-1995", "on 25/12/1995", "1995-05-25"],
    "$11 million": [
        "$11M",
        "US$11m",
        "USD 11 mn",
        "11,000,000 dollars",
        "an $11-million deal",
        r"\$**11** million",
    ],
    "$9 million": ["$9.00 million", "nine million dollars", "in 2020 $9MM", "2020 USD 9 million"],
    "C$5 million": ["CAD 5M", "$5 million CAD", "5 million Canadian dollars", "$5 million"],
    "$6 million": ["A$6 million", "USD$6m"],
    "$1.285 billion": ["$1.285B", "$1,285 million", "$1.285bn."],
    "$10.5 million": [r"$10\.5 million", "$10.50M"],
    "11 million": ["11M users", "$11m", "11 000 000", "11.000.000", "1.1 crore"],
    "120,000 euros": ["€120,000", "EUR 120k", "120 000 €", "120.000 Euro", "€120.000,00"],
    "200.00": ["200", "$200.0"],
    "$2.50": ["$2.5", "2.50 USD"],
    "0.5 percent": [".5%", "0.50 per cent"],
    "37.67%": ["37.67 percent", "37,67 %"],
    "approximately 220": ["about 220", "~220", "two hundred and twenty"],
    "220 (approx.)": ["about 220"],
    "some 220": ["220"],
    "c. 1450": ["circa 1450"],
    "more than 500": ["over 500", "more than five hundred"],
    "under $5 million": ["less than $5M"],
    "512GB": ["512 GB"],
    "3:45 p.m.": ["3:45PM"],
    "1999": ["May 5,1999"],
    "12 players": ["Twelve players"],
    "seven": ["7 of them", "In 2020, seven did"],
    "500,000": ["half a million"],
    "2,500": ["two thousand five hundred", "2.5K"],
    "37th": ["thirty-seventh"],
    "390 metres": ["390m", "a 390-meter tower"],
    "Formula One": ["formula one"],
    "Five Million Dollars": ["$5M"],
    "5 May 1999": ["May 5th, 1999", "the fifth of May, 1999", "1999-05-05T10:00", "05-May-1999", "5/5/1999"],
    "Oct 23, 2018": ["23 October 2018", "10/23/2018", "23.10.2018", "2018年10月23日", r"2018\-10\-23"],
    "2018-10-23": ["Oct. 23, 2018"],
    "Monday, June 24": ["24th June"],
    "January 2008": ["Jan. 5, 2008", "January of 2008", "2008-01-05"],
    "01/02/2024": ["1/2/2024"],
    "Disney+": ["Disney Plus", r"on Disney\+."],
    "Disney": ["Disney+"],
    "F-sharp minor": ["F♯ minor", r"F\# minor"],
    "C# minor, Op. 3": ["C♯ minor Op 3"],
    "Ctrl+Shift+5": ["Ctrl + Shift + 5"],
    "AT&T Park": [r"AT\&T Park"],
}
NOT_FOUND = {
    "-40 degrees": ["worked at 40 degrees", "30-40 degrees", "30 -40 degrees", "a T-40 degrees"],
    "40 degrees": ["at -40 degrees", "−40°", "minus 40 degrees"],
    "$5 million": [r"$10\.5 million", "$.5 million", "€5 million", "5 million users", "$5 billion", "$25M"],
    "US$5 million": ["C$5 million", "HK$5M", "$5 million CAD", "AUD $5 million"],
    "$6 million": ["R$6 million"],
    "100 million": ["the 100 m final", "100m", "100 MB"],
    "$5 trillion": ["a $5 T-shirt"],
    "3 million": ["3M makes tape"],
    "4,000": ["a 4K screen", "four thousand five hundred"],
    "1 million": ["half a million", "twenty-one million"],
    "120 euros": ["120.000 euros", "€120k"],
    "approximately 220": ["220 million", "1,220", "220.5"],
    "37.67%": ["37.67 points", "137.67%", "\N{NON-BREAKING HYPHEN}37.67%"],
    "more than 500": ["no more than 500", "less than 500", "more than 5000"],
    "four": [
        "twenty-four",
        "fourteen",
        "four hundred",
        "4.5",
        "Mar 4, 2024",
        "so[4] at 4:30",
        "GPT-4 won 4-1",
        "It grew. 4. Costs [ 4 ]",
    ],
    "Disney+": ["Walt Disney"],
    "Visual C++": ["Visual C#"],
    "F minor": ["F# minor"],
    "B♭ major": ["B major"],
    "C-130": ["130 people"],
    "Capital One": ["working capital 1 year on"],
    "One Direction": ["in 1 direction"],
    "Python 3.10": ["Python 3.1"],
    "Python 3.1": ["Python 3.10"],
    "5 May 1999": ["15 May 1999", "May 5, 1998", "May 1999", "May 25th, 1999"],
    "1 February 2024": ["01/02/2024", "02/01/2024"],
    "January 2, 2024": ["01/02/2024", "1.2.2024"],
    "01/02/2024": ["1 February 2024", "January 2, 2024", "02/01/2024"],
    "May 5": ["5 may be enough"],
}


@pytest.mark.parametrize(("gold", "text"), [(gold, text) for gold in FOUND for text in FOUND[gold]])
def test_a_reader_finds(gold, text):
    assert Text(text).holds(gold)


@pytest.mark.parametrize(("gold", "text"), [(gold, text) for gold in NOT_FOUND for text in NOT_FOUND[gold]])
def test_a_reader_does_not_find(gold, text):
    assert not Text(text).holds(gold)


@settings(derandomize=True)
@given(st.integers(-9999, 9999), st.integers(-2, 2))
def test_an_amount_is_found_only_at_its_value(tenths, error):
    gold = f"{tenths * 100_000:,} dollars"
    written = f"{'−' * (tenths + error < 0)}${abs(tenths + error) / 10:.2f}M"
    assert Text(f"It made {written} then.").holds(gold) == (error == 0)


@settings(derandomize=True)
@given(st.dates().filter(lambda date: date.year > 999))
def test_a_date_is_found_unless_it_can_be_read_in_two_ways(date):
    gold = f"{date:%B} {date.day}, {date.year}"
    assert all(Text(f"on {date:{form}}.").holds(gold) for form in ("%Y-%m-%d", "%d %b %Y", "%A, %B %d %Y"))
    for form in ("%d/%m/%Y", "%m/%d/%Y"):
        assert Text(f"{date:{form}}").holds(gold) == (date.day > 12 or date.day == date.month)


@settings(derandomize=True)
@given(st.text())
def test_removing_markup_twice_changes_nothing(text):
    assert without_markup(without_markup(text)) == without_markup(text)


@pytest.mark.parametrize(
    "piece", ["1", "1,", "111,", "111 ", "1.", "1-", "\\", "-", "$", "one ", "a ", "may 5 "]
)
def test_a_long_repetition_is_read_in_linear_time(piece):
    start = time.process_time()
    assert not Text(piece * (100_000 // len(piece))).holds("$7 on 9 May 1999")
    assert time.process_time() - start < 3
