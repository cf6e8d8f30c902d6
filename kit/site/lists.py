"""The pages that list the rows behind a figure: a set's items, a run's, a pair's disagreements, and calls."""

from collections.abc import Iterable
from html import escape
from pathlib import Path

from kit import display
from kit.analysis.measures import Comparison
from kit.analysis.summaries import RunFacts, SetFacts
from kit.site.item_html import ItemHtml, mark
from kit.site.items import Listed, Mark
from kit.site.writer import Writer
from kit.store.files import read_lines
from kit.store.runs import Call, Usage

_MOST_RUN_COLUMNS = 8
_MOST_SLICE_COLUMNS = 2
_MOST_TO_LIST_WHOLE = 1_000  # Above it, a run's page leaves the items that every grader passed to the set's list.


class Lists:
    """The lists over one set's items."""

    def __init__(self, writer: Writer, facts: SetFacts, items: list[Listed]) -> None:
        self.writer, self.facts, self.items = writer, facts, items
        self.runs = writer.report.results.runs
        sliced = list(facts.slices)[:_MOST_SLICE_COLUMNS]
        self.headings = [
            writer.report.unit.capitalize(),
            *(display.upper_first(label[:80]) for label in sliced),
        ]
        # The first cells are the same in every list, so they are made once.
        self.starts = {
            item.id: f'<tr><th scope="row" class="{"text" if item.glimpse else "id text"}"><a href="{item.link}">'
            f"{escape(ItemHtml.name(item.id))}</a>"
            + (f"<small>{escape(item.glimpse)}</small></th>" if item.glimpse else "</th>")
            + "".join([f'<td class="text">{escape(item.slices.get(label, ""))}</td>' for label in sliced])
            for item in items
        }

    def _row(self, item: Listed, cells: Iterable[str]) -> str:
        return f"{self.starts[item.id]}{''.join([f'<td>{cell}</td>' for cell in cells])}</tr>"

    def _marks(self, item: Listed, runs: Iterable[str]) -> list[str]:
        found = [item.marks.get(run) for run in runs]
        return [mark(each.score, each.reason) if each else '<span class="label">not planned</span>' for each in found]

    def write_set(self) -> None:
        runs = self.facts.ranking[:_MOST_RUN_COLUMNS]
        self.writer.paged(
            self.writer.links.listing(self.facts.name),
            "items",
            f"Items of {self.facts.name}",
            "pages/listing.html",
            (self._row(item, self._marks(item, runs)) for item in self.items),
            set=self.facts,
            headings=[*self.headings, *(self.runs[run].label for run in runs)],
        )

    def write_run(self, run: RunFacts) -> None:
        whole = run.score.items <= _MOST_TO_LIST_WHOLE
        marked = [(item, item.marks[run.id]) for item in self.items if run.id in item.marks]
        shown = [(item, each) for item, each in marked if whole or each.score != 1 or each.grades]
        shown.sort(key=lambda entry: (entry[1].score == 1, entry[1].score is None, not entry[1].grades))
        others = len(run.grades) > 1
        self.writer.paged(
            self.writer.links.run(run.id),
            "run",
            f"Run {run.id}",
            "pages/run.html",
            (
                self._row(item, [self._varied(run, each), *([self._other_graders(run, each)] if others else [])])
                for item, each in shown
            ),
            run=run,
            whole=whole,
            headings=[
                *self.headings,
                "Result",
                *(
                    ["Fields that failed" if self.writer.report.has_station else "Graders that differ"]
                    if others
                    else []
                ),
            ],
        )

    @staticmethod
    def _varied(run: RunFacts, each: Mark) -> str:
        variant = f"<small>{escape(each.variant)}</small>" if each.variant and run.repeats == 1 else ""
        return mark(each.score, each.reason) + variant

    def _other_graders(self, run: RunFacts, each: Mark) -> str:
        if not self.writer.report.has_station:
            named = [f"{escape(name[:40])} {mark(score)}" for name, score in each.grades.items()]
            return f'<span class="text">{", ".join(named[:6])}</span>' if named else ""
        failed = [name for name in list(run.grades)[1:] if each.grades.get(name, each.score) not in (1, None)]
        return "all" if len(failed) == len(run.grades) - 1 else escape(", ".join(failed))

    def write_pair(self, pair: Comparison) -> None:
        def gap(item: Listed) -> float:
            a, b = item.marks.get(pair.a), item.marks.get(pair.b)
            return (a.score or 0) - (b.score or 0) if a and b else 0

        a, b = self.runs[pair.a], self.runs[pair.b]
        differing = sorted(filter(gap, self.items), key=lambda item: -gap(item))
        self.writer.paged(
            self.writer.links.pair(pair),
            "pair",
            f"{a.label} against {b.label}",
            "pages/pair.html",
            (self._row(item, self._marks(item, (pair.a, pair.b))) for item in differing),
            pair=pair,
            headings=[*self.headings, a.label, b.label],
        )


def write_calls(writer: Writer, run: RunFacts, source: Path) -> None:
    def row(call: Call) -> str:
        link, name = writer.links.item(run.set, call.item), escape(ItemHtml.name(call.item))
        usage = call.usage or Usage()
        tokens = (usage.input_tokens, usage.cached_tokens, usage.output_tokens)
        words = [
            call.at[:19].replace("T", " "),
            str(call.status or "none"),
            call.reason or "usable",
            call.stop or "none",
        ]
        figures = [
            str(call.attempt),
            f"{call.seconds:.2f}",
            *("unknown" if n is None else display.number(n) for n in tokens),
        ]
        return (
            '<tr><th scope="row" class="id text">'
            + (f'<a href="{link}">{name}</a>' if link else name)
            + "</th>"
            + "".join(f'<td class="id">{escape(word[:80])}</td>' for word in words)
            + "".join(f'<td class="num">{figure}</td>' for figure in figures)
            + "</tr>"
        )

    rows = (row(call) for _, call in read_lines(source, Call))
    writer.paged(writer.links.calls(run.id), "calls", f"Calls of {run.id}", "pages/calls.html", rows, run=run)
