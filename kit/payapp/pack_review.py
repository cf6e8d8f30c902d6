"""The review of one pack, in the same seven sections as the review of an evaluation."""

from collections.abc import Iterator
from functools import partial

from kit import display
from kit.findings.finding import (
    Basis,
    Confidence,
    Determinism,
    Evidence,
    Finding,
    Review,
    Severity,
    Verdict,
)
from kit.findings.review import assemble_review
from kit.findings.rules import Rule, run_rules
from kit.payapp.alternatives import choices, outcome
from kit.payapp.checking import Check
from kit.payapp.money import grouped
from kit.payapp.sheet import DESKS, Problem
from kit.payapp.tallies import event_summary, flag_summary
from kit.store.config import Assumption, Document, Limitation
from kit.store.runs import REASON_MEANINGS

_NEEDS_ANSWER = "An arm that gives three usable readings, such as --arm modal."
_NEEDS_REGISTER = "The register's entry for this application, given with --register."

_EXCEPTIONS = (
    ("PA-1", Problem.ARITHMETIC, "The columns add"),
    ("PA-2", Problem.OVER_SCHEDULED, "No line is above its value in force"),
    ("PA-3", Problem.AHEAD, "No line's work is above its measured value"),
    ("PA-4", Problem.STORED, "No line's stored amount is above its ticket value"),
)

_DOCUMENTS = (
    Document(
        name="PAC-2026, an invented in-house procedure, and no law or standard",
        governs="It governs which records count, the supportable amount, and the four exceptions.",
    ),
    Document(name="The register", governs="It governs the previous total, which no note moves."),
    Document(name="The pack's notes", governs="They govern events up to AS AT that the tables do not show yet."),
    Document(name="The pack's tables", governs="They govern what was contracted, measured, delivered and claimed."),
    Document(
        name="Accounting's printed pre-check", governs="It governs nothing, and is only compared with the verdict."
    ),
)

_LIMITATIONS = (
    Limitation(
        what="PAC-2026 is invented, and leaves out retainage, tolerances and partial draws from storage.",
        consequence="A real subcontract may allow what is flagged here, or forbid what passes.",
        remove="Compare the procedure with the subcontract's own payment terms.",
    ),
    Limitation(
        what="A note can be misread, and one that names no record of this pack may be passed over.",
        consequence="A record may count that a note has overridden, with nothing referred.",
        remove="Have a person read the pack's notes.",
    ),
)

_PRINCIPLES = (
    "This check certifies, pays, reduces, returns and holds nothing. A person decides.",
    "NO-EXCEPTION says that four records agree, and nothing more.",
    "A note that gives an order is still only a note.",
    "What could not be computed does not pass.",
)


def review_of(check: Check, arm: str | None = None) -> Review:
    """`arm` is the name of the arm that answered, for the method."""
    pack = check.case.pack
    rules = [Rule(rule, holds, partial(_exception, problem, holds)) for rule, problem, holds in _EXCEPTIONS]
    rules.append(Rule("REGISTER", "Agreement with the register", _register, determinism=Determinism.HYBRID))
    if check.result["referred"]:
        rules.append(Rule("REFERRAL", "Referrals", _referrals, Severity.MINOR, Determinism.JUDGMENT))
    if check.result["events"] or check.result["dropped"]:
        rules.append(Rule("READING", "What the arm read", _readings, Severity.INFO))
    return assemble_review(
        title=f"Pay application {pack.application}",
        subject=f"Pack {pack.file}, as at {pack.as_at}, claims {grouped(pack.claimed)} to date. "
        f"The check gives {outcome(check.result)}.",
        method=(
            f"The pack was parsed as printed: {display.count(len(pack.lines), 'line')} and "
            f"{display.count(len(pack.notes), 'note')}. "
            f"{f'The {arm} arm' if arm else 'An arm'} was asked for three readings: "
            "the schedule rows in force, the measurements that stand and the tickets that count.",
            "From those readings, code computes the supportable amount and the exceptions in whole cents, "
            "under PAC-2026. That is an invented in-house procedure, and no law or standard.",
        ),
        documents=_DOCUMENTS,
        disagreements=list(_disagreements(check)),
        choices=list(choices(check)),
        assumptions=list(_assumptions(check)),
        limitations=_LIMITATIONS,
        principles=_PRINCIPLES,
        findings=run_rules(rules, check),
        computed=_confidence(check),
    )


def _confidence(check: Check) -> Confidence:
    """Nothing has checked how this pack's notes were read, or that they could be left unread."""
    return Confidence.UNVALIDATED if check.case.pack.notes else Confidence.COMPUTED


def _unanswered(check: Check, holds: str) -> Finding:
    reason = check.answer.reason
    cause = REASON_MEANINGS[reason] if reason else "the arm did not give three usable readings"
    return Finding(
        verdict=Verdict.NOT_EVALUATED,
        title=f"Not checked: {holds[0].lower()}{holds[1:]}.",
        detail=f"There is no computed answer, because {cause}.",
        figure="not computed",
        needs=_NEEDS_ANSWER,
    )


def _exception(problem: Problem, holds: str, check: Check) -> Iterator[Finding]:
    if "flags" not in check.result:
        yield _unanswered(check, holds)
        return
    flags = [flag for flag in check.result["flags"] if flag["exception"] == problem]
    confidence = _confidence(check)
    if problem is Problem.ARITHMETIC:
        confidence = Confidence.ASSUMED if check.case.registered is None else Confidence.COMPUTED
    count = display.count(len(flags), "figure")
    yield Finding(
        verdict=Verdict.FAIL if flags else Verdict.PASS,
        title=f"{problem}: the records do not support {count}." if flags else f"{holds}.",
        detail=f"The {DESKS[problem]} desk answers this exception." if flags else "",
        figure=f"{count} flagged",
        evidence=tuple(Evidence(flag_summary(flag)) for flag in flags),
        confidence=confidence,
    )


def _register(check: Check) -> Iterator[Finding]:
    pack, registered = check.case.pack, check.case.registered
    claimed = pack.summary.previous
    if registered is None or claimed is None:
        yield Finding(
            verdict=Verdict.NOT_EVALUATED,
            title="The previous total was not compared with the register.",
            figure="no register entry",
            needs=_NEEDS_REGISTER,
            basis=Basis.USER_FILE,
        )
        return
    agrees = claimed == registered
    if agrees and "flags" not in check.result:
        yield _unanswered(check, "The previous total agrees with the register")
        return
    totals = {
        "The register": registered,
        "The application's summary": claimed,
        "The previous certificate": pack.previous_total,
    }
    yield Finding(
        verdict=Verdict.PASS if agrees else Verdict.FAIL,
        title=f"The summary's previous total {'agrees with' if agrees else 'differs from'} the register.",
        figure=f"difference {grouped(claimed - registered)}",
        evidence=tuple(
            Evidence(f"{source}: {grouped(cents)}") for source, cents in totals.items() if cents is not None
        ),
        basis=Basis.USER_FILE,
    )


def _referrals(check: Check) -> Iterator[Finding]:
    for entry in check.result["referred"]:
        yield Finding(
            verdict=Verdict.REFERRED,
            title=f"A person has to decide about {entry['record']}.",
            question=str(entry["question"] or "").strip() or "Does this change the record?",
            evidence=(Evidence(str(entry["note"] or "The progress report, and no note, raises this.")),),
            basis=Basis.USER_FILE,
        )


def _readings(check: Check) -> Iterator[Finding]:
    if events := check.result["events"]:
        yield Finding(
            verdict=Verdict.OBSERVATION,
            title=f"The arm read {display.count(len(events), 'event')} in the notes.",
            evidence=tuple(Evidence(f"{event_summary(event)}: “{event['note']}”") for event in events),
            basis=Basis.USER_FILE,
            confidence=Confidence.UNVALIDATED,
        )
    if dropped := check.result["dropped"]:
        yield Finding(
            verdict=Verdict.OBSERVATION,
            title=f"The station dropped {display.count(len(dropped), 'id')} that the pack does not have.",
            evidence=tuple(map(Evidence, dropped)),
        )


def _disagreements(check: Check) -> Iterator[str]:
    pack, registered, verdict = check.case.pack, check.case.registered, check.result.get("verdict")
    if registered is not None and pack.previous_total is not None and registered != pack.previous_total:
        yield (
            f"The register has {grouped(registered)} previously certified, and the pack's certificate "
            f"{grouped(pack.previous_total)}. The register governs."
        )
    for event in check.result["events"]:
        if event["applied"]:
            yield f"As read, a note has {event_summary(event)}. It governs over the table's row."
    if verdict and verdict != pack.desk_status:
        yield f"Accounting's pre-check prints {pack.desk_status}; PAC-2026 gives {verdict} on these readings."


def _assumptions(check: Check) -> Iterator[Assumption]:
    pack = check.case.pack
    if check.case.registered is None and pack.previous_total is not None:
        yield Assumption(
            what=f"The pack's own previous total, {grouped(pack.previous_total)}, is what was certified.",
            why=f"No register entry was given for {pack.application}.",
            resolve=_NEEDS_REGISTER,
            affects="PA-1, and agreement with the register.",
        )
    if referred := check.result["referred"]:
        yield Assumption(
            what="The answers to the referred questions leave the three readings as they are.",
            why=f"The check left {display.count(len(referred), 'question')} to a person.",
            resolve="An answer to each question under Findings.",
            affects="The supportable amount, and PA-2 to PA-4.",
        )
    yield Assumption(
        what="The pack's schedule, measurements and tickets are true and complete.",
        why="The check sees the pack, and neither the site nor the signed papers.",
        resolve="A comparison with the source records.",
        affects="Every finding.",
    )
