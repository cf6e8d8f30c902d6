import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats as oracle

from kit import display
from kit.stats.levels import holm
from kit.stats.paired import newcombe
from kit.stats.shares import wilson
from kit.stats.sign_flips import mcnemar

seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)


@pytest.mark.parametrize(
    ("passed", "total", "low", "high"),
    [(81, 263, 0.2553, 0.3662), (15, 148, 0.0624, 0.1605), (0, 20, 0, 0.1611), (1, 29, 0.0061, 0.1718)],
)
def test_wilson_matches_published_figures(passed, total, low, high):
    assert wilson(passed, total) == pytest.approx((low, high), abs=5e-5)


@pytest.mark.parametrize(
    ("counts", "low", "high"),
    [((36, 12, 2, 0), 0.0569, 0.3404), ((20, 12, 2, 16), 0.0562, 0.3292), ((53, 0, 0, 1), -0.0729, 0.0729)],
)
def test_newcombe_matches_published_figures(counts, low, high):
    assert newcombe(*counts) == pytest.approx((low, high), abs=5e-5)


@pytest.mark.parametrize(("a", "b", "p"), [(6, 16, 0.052479), (23, 2, 0.000019), (0, 0, 1), (8, 0, 0.0078125)])
def test_mcnemar_matches_published_figures(a, b, p):
    assert mcnemar(a, b) == pytest.approx(p, abs=5e-7)


@seeded
@given(st.integers(1, 60_000), st.integers(0, 400))
def test_mcnemar_is_the_binomial_test_at_any_size(a, more):
    assert mcnemar(a, a + more) == pytest.approx(oracle.binomtest(a, 2 * a + more).pvalue, abs=1e-8)


def test_holm_steps_down_and_never_reorders():
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0, "0%"),
        (1, "100%"),
        (0.5625, "56.3%"),
        (0.99999, "99.999%"),
        (1e-6, "0.0001%"),
        (None, "not measured"),
    ],
)
def test_rounding_never_turns_almost_into_all_or_nothing(share, text):
    assert display.percent(share) == text


def test_no_pass_still_has_an_upper_bound():
    assert [display.percent(wilson(0, n)[1]) for n in (25, 5_000)] == ["13.3%", "0.08%"]
