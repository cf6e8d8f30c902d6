from datetime import date, timedelta

import pytest

from kit.payapp.notes.dates import find_dates

AS_AT = date(2026, 9, 30)
SPELLINGS = (
    "2026-09-25|2026/09/25|2026.9.25|20260925|2026-Sep-25|2026-09-25T14:00|25 Sep|25Sep|25SEP26|25 Sep 26"
    "|25 Sept. 2026|Sept. 25th|Sep 25|sep25|September 25, 2026|September the 25th|25 September 2026"
    "|25-Sep-26|25-Sep-2026|25/Sep/2026|Sep-25|25 Sep '26|the 25th of September|25th September, 2026"
    "|9/25|09/25|25/9|9/25/26|9-25-2026|25/09/2026|25.09.2026|25.09|9-25|the 25th|25th"
)


def days(text, as_at=AS_AT):
    return [mention.day for mention in find_dates(text, as_at)]


@pytest.mark.parametrize(
    "typed",
    SPELLINGS.split("|"),
)
@pytest.mark.parametrize("tail", ["", ".", ", per the log", " by both parties"])
def test_a_date_is_found_whole_in_each_spelling(typed, tail):
    text = f"CO-02 was signed on {typed}{tail}"
    [mention] = find_dates(text, AS_AT)
    assert (text[mention.start : mention.end], mention.day) == (typed, date(2026, 9, 25))


@pytest.mark.parametrize(
    "text",
    [
        "CO-02, PR-10925 and DT-20260925 on SC-7617",
        "$9.25 a foot, 1,209.25 in all, 9.25% or 9/25%",
        "1/2 the load and 3/4 of the rest",
        'the 5/8" board and 9/16 in. bolts',
        "on the 2nd floor, by the 3rd truck",
        "watched 24/7, split 50/50",
        "CO 2 may be signed; 12 may have gone",
        "from 9-12 pallets at 10:30",
        "the decision on 3 marked bundles",
    ],
)
def test_other_numbers_are_not_dates(text):
    assert days(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CO 2 Sep 25", [date(2026, 9, 25)]),
        ("CO-02 9/25", [date(2026, 9, 25)]),
        ("rev 2 September 25, 2026", [date(2026, 9, 25)]),
        ("on 25 Sep 12 pallets left", [date(2026, 9, 25)]),
        ("25 Sep 26 Sep", [date(2026, 9, 25), date(2026, 9, 26)]),
        ("sent 9/21->signed 9/25", [date(2026, 9, 21), date(2026, 9, 25)]),
        ("on 9/16 the load left", [date(2026, 9, 16)]),
        ("9/16 the load left", [date(2026, 9, 16)]),
        ("on 9/3", [date(2026, 9, 3)]),
        ("on 3/9/2026", [date(2026, 9, 3)]),
        ("on 9/9", [date(2026, 9, 9)]),
        ("on 9/10", [None]),
        ("on 2/3/2026", [None]),
        ("on 31 Sep or 2026-02-30 or 13/13/2026", [None, None, None]),
        ("on the 2nd", [date(2026, 10, 2)]),
    ],
)
def test_dates_among_other_numbers(text, expected):
    assert days(text) == expected


def test_an_ambiguous_date_keeps_both_readings():
    assert find_dates("on 9/10", AS_AT)[0].options == (date(2026, 9, 10), date(2026, 10, 9))


def test_a_missing_year_is_the_nearest():
    assert days("28 Dec, then Jan 3", date(2026, 12, 31)) == [date(2026, 12, 28), date(2027, 1, 3)]


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d %b", "%B %d, %Y", "%d-%b-%y", "%m/%d", "%d/%m/%Y"])
def test_no_day_of_a_year_is_misread_or_missed(spelling):
    for offset in range(366):
        day = date(2026, 1, 1) + timedelta(offset)
        [mention] = find_dates(f"DT-10412 left on {day:{spelling}}.", day + timedelta(9))
        assert day in mention.options
        assert mention.day in (day, None)
