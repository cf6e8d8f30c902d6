"""How the flagship's graders, corpus and patterns are themselves tested."""

from functools import partial
from typing import Any

from kit.payapp.layers import LAYERS
from kit.payapp.probes import boundaries, mutations, patterns
from kit.payapp.probes.checker import CHECKER, SWITCHES
from kit.payapp.routes import ROUTES
from kit.payapp.sheet import READINGS
from kit.plugins.probes import Probes


def _without(part: str, answer: Any) -> Any:
    return {name: value for name, value in answer.items() if name != part} if isinstance(answer, dict) else answer


PROBES = Probes(
    layers=LAYERS,
    right=mutations.right,
    solve=mutations.solve,
    faults=mutations.FAULTS,
    mutations=mutations.MUTATIONS,
    restatements=mutations.RESTATEMENTS,
    omissions={name: partial(_without, name) for name in READINGS},
    limits=boundaries.LIMITS,
    decision=boundaries.decision,
    crossings=boundaries.SENTENCES,
    judgments=boundaries.JUDGMENTS,
    patterns=patterns.PATTERNS,
    checker=CHECKER,
    routes=ROUTES,
    switches=SWITCHES,
)
