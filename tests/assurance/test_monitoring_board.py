"""Guards, bands and deviations."""

import pytest

from kit.store.runs import Answer, Kind, Setup

HALF = "r" * 10 + "w" * 10


def losing(items):
    return "w" * items + HALF[items:]


@pytest.mark.parametrize(("lost", "broken"), [(1, 0), (2, 1)])
def test_with_no_repeats_the_band_is_one_item(quiz, lost, broken):
    quiz.add_run("first", HALF, arm="a")
    quiz.add_run("second", losing(lost), arm="a")
    board = quiz.assess().monitoring
    assert (board.broken_bands, board.bands[0].width) == (broken, "± 1 item")
    assert [row.change for row in board.history[0].rows] == [None, -lost / 20]


def test_where_repeats_agree_the_band_is_exact_and_a_swap_breaks_it(quiz):
    quiz.add_run("first", HALF, arm="a")
    quiz.add_run("repeats", HALF, HALF, arm="a", clean="first")
    quiz.add_run("second", "w" + HALF[1:-1] + "r", arm="a")
    board = quiz.assess().monitoring
    [deviation] = board.deviations
    assert (deviation.before, deviation.after, deviation.band) == ("first", "second", "exact")
    assert [block.heading for block in board.history] == ["Model runs", "Repeats"]


def test_measured_drift_widens_the_band(quiz):
    quiz.add_run("first", HALF, arm="a")
    quiz.add_run("repeats", HALF, losing(3), arm="a", clean="first")
    quiz.add_run("second", losing(3), arm="a")
    assert quiz.assess().monitoring.deviations == ()


def test_runs_under_other_guards_are_not_differenced(quiz):
    quiz.add_run("first", HALF, arm="a")
    quiz.add_run("second", "w" * 20, arm="a", setup=Setup(model="b", settings={"temperature": 1}))
    board = quiz.assess().monitoring
    assert (board.differenced, board.broken_bands) == (0, 0)
    assert (board.history[0].rows[1].differing, board.history[0].rows[1].change) == (
        ("model", "settings"),
        None,
    )


def test_a_canary_neither_breaks_a_band_nor_clears_one_and_a_whole_run_does(quiz):
    def broken_after(name, letters):
        quiz.add_run(name, letters, arm="a")
        return quiz.assess().monitoring.broken_bands

    assert broken_after("first", HALF) == 0
    assert broken_after("canary", "rr" + "-" * 18) == 0
    assert broken_after("outage", "t" * 5 + HALF[5:]) == 1
    assert broken_after("canary-2", "rr" + "-" * 18) == 1
    assert broken_after("mended", HALF) == 0
    assert len(quiz.assess().monitoring.deviations) == 1


@pytest.mark.parametrize(("seconds", "broken"), [(1.5, 0), (1.7, 1)])
def test_the_band_on_time_is_wider_than_its_drift(quiz, seconds, broken):
    def timed(name, kind, *times):
        answers = [
            Answer(item=f"q{n}", repeat=repeat, value="x", seconds=time)
            for repeat, time in enumerate(times)
            for n in range(20)
        ]
        quiz.write(name, answers, arm="a", kind=kind, repeats=len(times))

    timed("first", Kind.MODEL, 1.0)
    timed("repeats", Kind.REPEAT, 1.0, 1.2)
    timed("second", Kind.MODEL, seconds)
    board = quiz.assess().monitoring
    assert (board.broken_bands, board.bands[1].width) == (broken, "up to 60.0% slower")
