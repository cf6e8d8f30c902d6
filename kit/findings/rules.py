"""Runs rules, and holds each finding to the class under which its rule was registered."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from msgspec.structs import replace

from kit.findings.finding import MOST_EVIDENCE, Confidence, Determinism, Finding, Severity, Verdict

Subject = TypeVar("Subject")


@dataclass(frozen=True)
class Rule(Generic[Subject]):
    id: str
    title: str
    check: Callable[[Subject], Iterable[Finding]]
    severity: Severity = Severity.MAJOR
    determinism: Determinism = Determinism.DETERMINISTIC


def run_rules(rules: Iterable[Rule[Subject]], subject: Subject) -> list[Finding]:
    return [finding for rule in rules for finding in _run(rule, subject)]


def _run(rule: Rule[Subject], subject: Subject) -> list[Finding]:
    findings = []
    try:
        for finding in rule.check(subject):
            findings.append(_labelled(rule, finding))
    except Exception as error:
        # Only the error's type is kept: its message may hold a path, and the facts must not.
        findings.append(_undecided(rule, f"The rule stopped with {type(error).__name__}"))
    return findings or [_undecided(rule, "The rule gave no finding")]


def _undecided(rule: Rule[Subject], cause: str) -> Finding:
    return Finding(
        verdict=Verdict.NOT_EVALUATED,
        title=f"{cause}: {rule.title}.",
        figure="rule failed",
        needs="A mended rule. Report this to the maintainers of Evidence Kit.",
        rule=rule.id,
        severity=Severity.MAJOR,
        determinism=rule.determinism,
    )


def _labelled(rule: Rule[Subject], finding: Finding) -> Finding:
    if rule.determinism is Determinism.JUDGMENT:
        finding = replace(finding, confidence=Confidence.JUDGMENT)
        if finding.verdict is Verdict.PASS:
            question = finding.question or f"This is a matter of judgment. Do you agree? {finding.title}"
            finding = replace(finding, verdict=Verdict.REFERRED, question=question)
    return replace(
        finding,
        rule=rule.id,
        severity=finding.severity or rule.severity,
        determinism=rule.determinism,
        evidence=finding.evidence[:MOST_EVIDENCE],
        more_evidence=finding.more_evidence + max(0, len(finding.evidence) - MOST_EVIDENCE),
    )
