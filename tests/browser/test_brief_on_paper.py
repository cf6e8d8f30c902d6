"""The brief, as Chromium prints it."""

import re

from leaderboards import results, right
from projects import built

LONG = "Long words here. " * 20
LIMITATION = f'[[limitations]]\nwhat = "{LONG}"\nconsequence = "{LONG}"\nremove = "Do more."\n'


def test_a_crowded_brief_prints_on_two_pages(browser, tmp_path):
    arms = {f"a-model-with-a-name-as-long-as-can-be-shown-{number}": right(number % 4, 3) for number in range(22)}
    site = built(results(tmp_path, {"quiz": arms}, f'title = "{"Title " * 30}"\n' + LIMITATION * 8))
    with browser.new_context() as context:
        page = context.new_page()
        page.goto((site / "brief.html").as_uri())
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 2
