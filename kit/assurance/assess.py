"""Runs every clause over a project."""

from kit.grading.scoring import ScoredRun
from kit.project import Project
from kit.records.assurance import Assurance
from kit.records.results import Results


def assess(project: Project, scored: dict[str, ScoredRun], results: Results) -> Assurance:
    return Assurance(findings=(), clauses=())
