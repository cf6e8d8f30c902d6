"""The gate's result in words. The command, the summary for a pull request and the site all say it alike."""

from kit import display
from kit.analysis.gate_lines import Gate, GateLine, GateVerdict


def headline(gate: Gate) -> str:
    runs = [line for line in gate.lines if line.set is not None]
    if not gate.passes:
        arms = list(dict.fromkeys(line.arm for line in gate.failing))
        who = display.listed(arms) if len(arms) <= 3 else display.count(len(arms), "arm")
        causes = [f"{who} did not hold against {'its baseline' if len(arms) == 1 else 'their baselines'}"] * bool(arms)
        causes += [f"the lead run misses {display.count(len(gate.missed_terms), 'term')}"] * bool(gate.missed_terms)
        return f"The gate fails: {', and '.join(causes)}."
    if not runs:
        return "The gate compared nothing: there is no run with a history."
    if not gate.compared:
        if any(line.baseline for line in runs):
            return "The gate compared nothing: no run is later than its baseline."
        only = f"{runs[0].run} is the only run" if len(runs) == 1 else "each run is its arm's first on its set"
        return f"The gate compared nothing: {only}, and is the baseline for the next."
    compared, rest = len(gate.compared), len(runs) - len(gate.compared)
    held = f"none of {compared:,} runs is" if compared > 1 else f"{gate.compared[0].run} is not"
    return f"The gate passes: {held} behind its baseline." + f" Another {rest:,} had no earlier one." * bool(rest)


def remarks(gate: Gate) -> list[str]:
    """What a reader of the verdict must know, the causes of a failure first."""
    several = {line.arm for line in gate.lines if line.set is None}
    said = [f"{_subject(line)}: {' '.join((*line.causes, *line.notes))}" for line in gate.failing]
    said += [*gate.missed_terms, *gate.notes]
    for line in gate.lines:
        # An arm with several sets says it once, on its overall line.
        words = [blind_spot(line)] if line.set is None or line.arm not in several else []
        if line.passes and (text := " ".join(filter(None, [*words, *line.notes]))):
            said.append(f"{_subject(line)}: {text}")
    return said


def blind_spot(line: GateLine) -> str:
    if line.could_miss is None:
        return ""
    if line.could_miss >= 1:
        return "With so little to compare, it could have missed a fall of any size."
    return f"It could have missed a fall of up to {display.size_in_points(line.could_miss)} points."


def verdict(line: GateLine) -> str:
    words = line.verdict.value.replace("-", " ")
    return words if line.passes or words == "behind" else f"{words}, and fails"


def standing(line: GateLine) -> str:
    side = {GateVerdict.AHEAD: "ahead of", GateVerdict.BEHIND: "behind"}.get(line.verdict, "not separated from")
    spread = display.gap_interval(line.low or 0, line.high or 0)
    return f"The latest is {side} its baseline: {display.points(line.difference)} points (95% interval {spread})."


def change(line: GateLine) -> str:
    """In points, with its interval."""
    if not line.items:
        return "not compared"
    return f"{display.points(line.difference)} ({display.gap_interval(line.low or 0, line.high or 0)})"


def _subject(line: GateLine) -> str:
    return f"{line.arm} on {line.title}"
