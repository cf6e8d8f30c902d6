import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kit.running.chat.reply_stop import ReplyStop

TEXT = st.text('{}"\\a \n', max_size=6)
VALUES = st.recursive(TEXT, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=5)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.dictionaries(TEXT, VALUES, max_size=3), st.integers(1, 9))
def test_the_object_is_found_however_the_text_is_cut(value, size):
    text = f'Here "it is: {json.dumps(value)} {{"next'
    watch = ReplyStop()
    assert not any(watch.feed(text[at : at + size]) for at in range(0, len(text), size))
    assert json.loads(text[watch.span]) == value


@pytest.mark.parametrize(
    ("text", "hang_up"),
    [
        ("x" * 199 + "{", None),
        ("x" * 200 + "{", "no_object"),
        ("{}" + "x" * 31, None),
        ("{}" + "x" * 32, "after_object"),
    ],
)
def test_the_limits_are_200_before_and_32_after(text, hang_up):
    assert ReplyStop().feed(text) == hang_up
