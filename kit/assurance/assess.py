"""Runs every clause over a project."""

from collections.abc import Sequence

from msgspec.structs import replace

from kit.analysis.scored_run import ScoredRun
from kit.analysis.summaries import Results
from kit.assurance.clauses.table import CLAUSES, IMPORTS, TERMS, Heading
from kit.assurance.experiments import Experiments
from kit.assurance.frozen import read_frozen
from kit.assurance.monitoring import monitoring_of
from kit.assurance.outcomes import Assurance, Clause
from kit.findings.finding import Evidence, Finding, Severity, Verdict
from kit.findings.rules import run_rules
from kit.project import Project

_PRECEDENCE = (Verdict.FAIL, Verdict.NOT_EVALUATED, Verdict.REFERRED, Verdict.PASS, Verdict.OBSERVATION)


def assess(project: Project, scored: dict[str, ScoredRun], results: Results) -> Assurance:
    """Reads `runs/_evidence/frozen.json` if it is there, and writes nothing."""
    scope = Experiments(project, scored, results, read_frozen(project))
    findings: list[Finding] = []

    def decide(headings: Sequence[Heading]) -> tuple[Clause, ...]:
        clauses = []
        for heading in headings:
            first = len(findings)
            findings.extend(map(_named, run_rules(heading.rules(scope), scope)))
            deciding = min(findings[first:], key=_weight)
            # A referral leaves the rest of its clause decided, so that figure is shown as well.
            held = [one.figure for one in findings[first:] if one.verdict is Verdict.PASS]
            beside = held[:1] if deciding.verdict is Verdict.REFERRED else []
            clauses.append(
                Clause(
                    id=heading.id,
                    name=heading.name,
                    asks=heading.asks,
                    verdict=deciding.verdict,
                    figure="; ".join([*beside, deciding.figure]),
                    blocking=deciding.blocking,
                    findings=tuple(range(first, len(findings))),
                )
            )
        return tuple(clauses)

    clauses = decide(CLAUSES)
    others = decide(TERMS + IMPORTS if any(run.run.source for run in scored.values()) else TERMS)
    return Assurance(
        findings=tuple(findings),
        clauses=clauses,
        others=others,
        grid=scope.grid,
        noise=tuple(series.facts() for series in scope.series),
        gaps=scope.gaps,
        monitoring=monitoring_of(scope),
    )


def _named(finding: Finding) -> Finding:
    """On paper there is no link to follow, so each line of evidence starts with its item or run."""

    def named(line: Evidence) -> Evidence:
        name = line.item or line.run
        return line if name is None or name in line.text.split() else replace(line, text=f"{name[:80]} · {line.text}")

    return replace(finding, evidence=tuple(map(named, finding.evidence)))


def _weight(finding: Finding) -> tuple[bool, int, int]:
    """The worst finding decides a clause. An aside, at INFO, does so only where there is nothing else."""
    aside = finding.severity is Severity.INFO and finding.verdict is not Verdict.FAIL
    failed = list(Severity).index(finding.severity or Severity.INFO) if finding.verdict is Verdict.FAIL else 0
    return aside, _PRECEDENCE.index(finding.verdict), failed
