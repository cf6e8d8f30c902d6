"""How the flagship's graders, corpus and patterns are themselves tested."""

from kit.payapp.layers import LAYERS
from kit.payapp.probes import boundaries, mutations, patterns, routes
from kit.payapp.probes.checker import CHECKER, SWITCHES
from kit.payapp.sheet import READINGS
from kit.plugins.probes import Probes

PROBES = Probes(
    layers=LAYERS,
    solve=mutations.solve,
    faults=mutations.FAULTS,
    mutations=mutations.MUTATIONS,
    restatements=mutations.RESTATEMENTS,
    parts=READINGS,
    limits=boundaries.LIMITS,
    decision=boundaries.decision,
    crossings=boundaries.SENTENCES,
    judgments=boundaries.JUDGMENTS,
    patterns=patterns.PATTERNS,
    checker=CHECKER,
    routes=routes.ROUTES,
    switches=SWITCHES,
)
