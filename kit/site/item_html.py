"""One item as HTML.

This and the lists are written in Python because they run 100,000 times, where a template takes several times
as long. Every value goes through `escape`.
"""

from functools import lru_cache
from html import escape

from kit import display
from kit.facts.report import Report
from kit.facts.rows import Attempt, ItemResult, ItemRow, Line
from kit.site.urls import Links
from kit.store.runs import Reason

_LONGEST_NAME = 80
_GLIMPSE = 70


@lru_cache(maxsize=1024)
def mark(score: float | None, reason: Reason | None = None) -> str:
    if score is None:
        return f'<span class="gone">missing{f": {reason}".replace("_", " ") if reason else ""}</span>'
    if score in (0, 1):
        return '<span class="ok">passed</span>' if score else '<span class="no">failed</span>'
    return f'<span class="part">{display.percent(score)}</span>'


def _lines(lines: tuple[Line, ...]) -> str:
    return "".join(
        [f'<p class="text"><span class="label">{escape(line.label)}:</span> {escape(line.text)}</p>' for line in lines]
    )


def _folded(summary: str, inside: str, *, shown: bool = False) -> str:
    return f"<details{' open' if shown else ''}><summary>{summary}</summary>{inside}</details>"


class ItemHtml:
    def __init__(self, report: Report, links: Links) -> None:
        self.report = report
        self.runs = report.results.runs
        self.terms = {
            name: f'<dt class="text"><a href="{links.run(name)}">{escape(run.label)}</a></dt>'
            for name, run in self.runs.items()
        }

    @staticmethod
    def name(item: str) -> str:
        return (item if len(item) <= _LONGEST_NAME else f"{item[:_LONGEST_NAME]}…").strip() or "(blank id)"

    def glimpse(self, row: ItemRow) -> str:
        """The end of a question, which says more than a shared preamble does."""
        if self.report.story.fixed_width or not row.input:
            return ""
        text = " ".join(row.input[-2 * _GLIMPSE :].split())
        return text if len(text) <= _GLIMPSE else f"…{text[-_GLIMPSE:]}"

    def alone(self, row: ItemRow) -> str:
        """On a page of its own. A question comes first; a long document comes after what was made of it."""
        given = f'<h2 id="input">Input</h2>{self._input(row)}'
        key = f'<h2 id="key">Key</h2><dl>{self._terms(row.key)}</dl>' if row.key else ""
        parts = [key, f'<h2 id="answers">Answers</h2>{self._answers(row)}']
        parts.insert(2 if self.report.story.fixed_width else 0, given)
        return f'<div class="item">{self._slices(row)}{"".join(parts)}</div>'

    def among_others(self, row: ItemRow, place: int) -> str:
        key = f"<dl>{self._terms(row.key)}</dl>" if row.key else ""
        return (
            f'<div class="item"><h2 class="id text" id="item-{place}">{escape(self.name(row.id))}</h2>'
            f"{self._slices(row)}{self._input(row)}{key}{self._answers(row)}</div>"
        )

    @staticmethod
    def _slices(row: ItemRow) -> str:
        labels = " · ".join([f"{escape(label[:80])}: {escape(value)}" for label, value in row.slices.items()])
        return f'<p class="note text">{labels}</p>' if labels else ""

    def _input(self, row: ItemRow) -> str:
        if not row.input:
            return f'<p class="note">The input is {"not in the log" if row.input == "" else "not published"}.</p>'
        if self.report.story.fixed_width:
            return f'<pre tabindex="0"><span class="fixed">{escape(row.input)}</span></pre>'
        return f'<pre class="wrap">\n{escape(row.input)}</pre>'

    @staticmethod
    def _terms(lines: tuple[Line, ...]) -> str:
        return "".join(
            [f'<dt class="text">{escape(line.label)}</dt><dd class="text">{escape(line.text)}</dd>' for line in lines]
        )

    def _answers(self, row: ItemRow) -> str:
        if not row.results:
            return '<p class="note">No run planned it.</p>'
        main: list[str] = []
        others: list[str] = []
        for name, result in row.results.items():
            entry = f"{self.terms[name]}<dd>{self._result(result, first=not main)}</dd>"
            (main if self.runs[name].main else others).append(entry)
        html = f'<dl class="answers">{"".join(main)}</dl>' if main else ""
        if others:
            html += _folded("Repeats, attacks and superseded runs", f'<dl class="answers">{"".join(others)}</dl>')
        return html

    def _result(self, result: ItemResult, *, first: bool) -> str:
        if len(result.attempts) == 1 and not result.more_attempts:
            html = self._attempt(result.attempts[0], "", first)
        else:
            html = f'<p>{mark(result.score)} <span class="label">over its repeats</span></p>' + "".join(
                [self._attempt(attempt, f"Repeat {at}", False) for at, attempt in enumerate(result.attempts, 1)]
            )
        if result.more_attempts:
            html += f'<p class="note">and {result.more_attempts:,} more repeats</p>'
        if result.grades and not self.report.has_station:
            others = ", ".join([f"{escape(name[:80])} {mark(score)}" for name, score in result.grades.items()][:20])
            html += f'<p class="note text">Other graders: {others}</p>'
        return html

    @staticmethod
    def _attempt(attempt: Attempt, label: str, first: bool) -> str:
        label = escape(attempt.variant or label)
        named = f"<span class=label>{label}:</span> " if label else ""
        html = f'<p class="text">{named}{mark(attempt.score, attempt.reason)}'
        html += f"  {escape(attempt.answer)}</p>" if attempt.answer else "</p>"
        if attempt.lines:
            html += _lines(attempt.lines)
        if attempt.remarks:
            html += _folded("What it read, referred and flagged", _lines(attempt.remarks), shown=first)
        if attempt.reply:
            html += _folded("Raw reply", f'<pre class="wrap">\n{escape(attempt.reply)}</pre>')
        if attempt.messages:
            html += _folded("Messages", _lines(attempt.messages))
        return html
