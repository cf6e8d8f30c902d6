"""Items and answers as HTML, through the macros of `parts/answers.html`."""

from typing import Any

from jinja2 import Environment
from markupsafe import Markup
from msgspec.structs import replace

from kit.facts.rows import Attempt, ItemResult, ItemRow
from kit.facts.set_items import SetItems
from kit.site.item_addresses import anchor_prefix
from kit.site.paging import BREAK, PAGE_BUDGET, size_of
from kit.site.passages import MOST_PASSAGE_BYTES, is_plain

_LONGEST_NAME = 80
_MOST_HEADINGS_KEPT = 20_000
_PASSAGE_LIMITS = (MOST_PASSAGE_BYTES, 10_000, 1_000)
"""Where many long texts cannot be parted, such as the results of one turn's calls, shorter ones become files too."""


def item_name(item: str) -> str:
    return (item if len(item) <= _LONGEST_NAME else f"{item[:_LONGEST_NAME]}…").strip() or "(blank id)"


def _plain_reply(result: ItemResult) -> str | None:
    """Its one answer, if that is a short reply and nothing more. Most are, and take a shorter way."""
    first = result.attempts[0]
    more = first.own or first.reply or first.lines or first.notes or first.remarks or first.messages or result.revised
    return first.answer if len(result.attempts) == 1 and not more and first.answer and is_plain(first.answer) else None


def _is_repeat(before: Attempt, attempt: Attempt) -> bool:
    return replace(before, variant=attempt.variant) == attempt


class Answers:
    def __init__(self, jinja: Environment) -> None:
        self._template = jinja.get_template("parts/answers.html")
        self._macros: dict[int, Any] = {}
        self._headings: dict[tuple[object, ...], Markup] = {}

    def item(self, items: SetItems, row: ItemRow, place: int, *, alone: bool) -> str:
        """With a `BREAK` wherever a page may end."""
        prefix = anchor_prefix(place, alone=alone)
        answers = [
            (run, prefix + run, self._heading(run, result), _plain_reply(result)) for run, result in row.results.items()
        ]
        return self._fitted("item", items, row, answers, place, alone, prefix)

    def side_by_side(self, items: SetItems, row: ItemRow, runs: tuple[str, str]) -> str:
        return self._fitted("side_by_side", items, row, runs)

    def _fitted(self, macro: str, *arguments: object) -> str:
        for limit in _PASSAGE_LIMITS:
            html = str(getattr(self._with_limit(limit), macro)(*arguments))
            if len(html) * 4 <= PAGE_BUDGET or max(map(size_of, html.split(BREAK))) <= PAGE_BUDGET:
                break
        return html

    def _with_limit(self, limit: int) -> Any:
        if limit not in self._macros:
            self._macros[limit] = self._template.make_module({"most_bytes": limit, "is_repeat": _is_repeat})
        return self._macros[limit]

    def _heading(self, run: str, result: ItemResult) -> Markup:
        """A run's name and grades. The same few recur, and rendering each afresh would be half of a large build."""
        first = result.attempts[0]
        shown = len(result.attempts), first.reason, first.variant, first.read, first.unread
        key = (run, result.score, result.unasked, shown, *result.grades.items())
        if (found := self._headings.get(key)) is None:
            if len(self._headings) >= _MOST_HEADINGS_KEPT:
                self._headings.clear()
            found = self._headings[key] = self._with_limit(MOST_PASSAGE_BYTES).name_and_grades(run, result)
        return found
