"""Every clause, with its rules. Within a clause, the first of equally grave findings gives the figure."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from kit.assurance.clauses import (
    absence,
    agreement,
    ceilings,
    grader_checks,
    import_checks,
    key_checks,
    noise_checks,
    population,
    provenance,
    switches,
    terms,
)
from kit.assurance.experiments import Experiments
from kit.findings.finding import Determinism, Finding, Severity
from kit.findings.rules import Rule

CRITICAL, MAJOR, MINOR = Severity.CRITICAL, Severity.MAJOR, Severity.MINOR


@dataclass(frozen=True)
class Row:
    part: str  # Joined to the clause's id with a dot.
    check: Callable[[Experiments], Iterable[Finding]]
    severity: Severity = MAJOR
    determinism: Determinism = Determinism.DETERMINISTIC
    when: Callable[[Experiments], object] = lambda scope: True  # Never false for all rows of a clause.


@dataclass(frozen=True)
class Heading:
    id: str
    name: str
    asks: str
    rows: tuple[Row, ...]

    def rules(self, scope: Experiments) -> list[Rule[Experiments]]:
        return [
            Rule(f"{self.id}.{row.part}".rstrip("."), self.name, row.check, row.severity, row.determinism)
            for row in self.rows
            if row.when(scope)
        ]


def _a_lead(scope: Experiments) -> bool:
    return scope.lead is not None


def _several_runs(scope: Experiments) -> bool:
    return len(scope.main_runs) > 1


CLAUSES = (
    Heading(
        "A-1",
        "Fails closed",
        "An empty, cut or garbled answer must never be counted as right.",
        (Row("", grader_checks.fails_closed), Row("missing", grader_checks.missing_have_reasons, when=_a_lead)),
    ),
    Heading(
        "A-2",
        "Shown failing",
        "We spoil right answers on purpose, and the graders must notice each time.",
        (Row("exercised", grader_checks.branches_exercised), Row("", grader_checks.shown_failing)),
    ),
    Heading(
        "A-3",
        "Noise floor",
        "How far does the score move when the same question is only put another way?",
        (
            Row("", noise_checks.lead_noise),
            Row("others", noise_checks.other_noise, when=_several_runs),
            Row("ruler", noise_checks.steady_ruler),
        ),
    ),
    Heading(
        "A-4",
        "Flip rate",
        "The same case, put another way, should get the same result.",
        (Row("", noise_checks.flip_rate, MINOR),),
    ),
    Heading(
        "A-5",
        "Ratio",
        "A gap between two arms counts only if it is larger than that noise.",
        (
            Row("", noise_checks.gaps_over_noise),
            Row("ties", noise_checks.ties, when=_several_runs),
            Row("mutations", noise_checks.faults_in_noise, when=lambda scope: scope.probes.solve),
        ),
    ),
    Heading(
        "A-6",
        "Ceiling and range",
        "A perfect arm must be able to get full marks, and to meet your target.",
        (Row("", ceilings.ceiling),),
    ),
    Heading(
        "A-7",
        "Boundaries",
        "Where the least change turns the answer, both sides must have been tried.",
        (
            Row("", ceilings.minimal_pairs, MINOR),
            Row(
                "judgment",
                ceilings.matters_of_judgment,
                MINOR,
                Determinism.JUDGMENT,
                lambda scope: scope.probes.judgments,
            ),
        ),
    ),
    Heading(
        "A-8",
        "Provenance",
        "Each figure says what made it, and is stale once that has changed.",
        (Row("", provenance.not_stale), Row("configuration", provenance.configuration_known, when=_a_lead)),
    ),
    Heading("A-9", "Path", "What a user gets must be what was measured.", (Row("", provenance.paths_agree),)),
    Heading(
        "A-10",
        "Population",
        "What was measured, what was left out, and had the authors seen it?",
        (
            Row("blind", population.unseen),
            Row("", population.selection),
            Row("subjects", population.subjects, when=_a_lead),
        ),
    ),
    Heading(
        "A-11",
        "Absence does not pay",
        "Losing an answer must never make the score look better.",
        (
            Row("", absence.absence_does_not_pay, CRITICAL),
            Row("totals", absence.nothing_becomes_zero, when=_a_lead),
        ),
    ),
    Heading(
        "A-12",
        "Second implementation",
        "The right answers are worked out twice, apart, and must agree.",
        (Row("", key_checks.second_implementation),),
    ),
    Heading(
        "A-13",
        "Inert changes",
        "A change to the scoring must not move old results unnoticed.",
        (Row("", provenance.inert_changes),),
    ),
    Heading(
        "A-14",
        "Patterns earn their place",
        "A list of words must catch what it is for, and little else.",
        (
            Row("hits", key_checks.hits, when=lambda scope: scope.probes.patterns and scope.set_order),
            Row("", key_checks.controls_fire),
        ),
    ),
    Heading(
        "A-15",
        "One name, one content",
        "Two different files must not go by one name.",
        (Row("", population.one_content, MINOR),),
    ),
    Heading(
        "A-16",
        "Exceptions are named",
        "Every way to loosen a check is listed, and shows when it is used.",
        (Row("", switches.switches_named, MINOR),),
    ),
    Heading(
        "A-17",
        "Pages agree",
        "A figure is the same wherever it appears, and parts add up to their totals.",
        (Row("", agreement.facts_agree, CRITICAL), Row("templates", agreement.pages_hold_no_figure)),
    ),
)

TERMS = (
    Heading(
        "T-1",
        "Score",
        "Is even the low end of the score as high as you ask?",
        (Row("", terms.least_lower_bound, MAJOR, Determinism.HYBRID),),
    ),
    Heading(
        "T-2",
        "Costly errors",
        "Are the costly errors as few as you ask?",
        (Row("", terms.most_false_clearances, MAJOR, Determinism.HYBRID),),
    ),
    Heading(
        "T-3",
        "Cost",
        "Does an answer cost no more than you allow?",
        (Row("", terms.most_cost, MAJOR, Determinism.HYBRID),),
    ),
)

IMPORTS = (
    Heading(
        "I-1",
        "The source's total",
        "Does the tool that ran the evaluation report the score that we do?",
        (Row("", import_checks.totals, MINOR),),
    ),
    Heading(
        "I-2",
        "Real replies",
        "One reply to every question is usually an error message.",
        (Row("", import_checks.replies_vary),),
    ),
    Heading(
        "I-3",
        "Replayed grades",
        "Do our graders agree with the grades in the log?",
        (Row("", import_checks.replayed_against_recorded),),
    ),
    Heading(
        "I-4",
        "Scales",
        "A score can be read only when its range is known.",
        (Row("", import_checks.scales_declared, MINOR),),
    ),
)
