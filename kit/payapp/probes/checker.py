"""The key's independent checker, and the inputs without which it and the station check less."""

from collections.abc import Sequence
from pathlib import Path

from kit.payapp.items import EVENTS_FILE, REGISTER_FILES
from kit.plugins.probes import Checker, Rederived, Switch
from kit.store.items import ItemSet

_WHO = "Whoever supplies the packs"


def _check(folder: Path) -> Rederived:
    from kit.payapp.keycheck import verify_folder  # Only assurance needs it, and `kit check` should start fast.
    from kit.payapp.keycheck.branches import RESTORED_OR_REVALUED, Branch

    found = verify_folder(folder)
    # A set has a register or has none, so it cannot reach both sides of R-5.
    if found.branches[Branch.REGISTER_USED]:
        beyond = {Branch.REGISTER_ABSENT.value: "Reached only without a register"}
    else:
        beyond = {Branch.REGISTER_USED.value: "Reached only with a register"}
    why = "Reached only where a note restores or revalues a record"
    beyond |= {branch.value: why for branch in Branch if branch in RESTORED_OR_REVALUED}
    if not found.from_events:
        readings = [name for name in found.branches if name.startswith(("R-1", "R-2", "R-3", "R-7"))]
        beyond |= dict.fromkeys(
            readings, f"Not followed, as without {EVENTS_FILE} the key's readings are taken as given"
        )
    return Rederived(found.packs, [(one.file, one.field) for one in found.disagreements], found.branches, beyond)


def _lacks(sets: Sequence[ItemSet], *files: str) -> bool:
    return any(not set(files) & set(item_set.read) for item_set in sets)


CHECKER = Checker(
    "It was written from the procedure alone, and shares no code with the product. It reads the printed pack, "
    f"and takes what each note means from {EVENTS_FILE}, so it does not check those labels.",
    independent=True,
    check=_check,
)

SWITCHES = (
    Switch(
        "no register",
        "R-5, as the printed previous total stands in",
        "a register is read if there is one",
        _WHO,
        "`kit check` prints the assumption",
        lambda sets: _lacks(sets, *REGISTER_FILES),
    ),
    Switch(
        f"no {EVENTS_FILE}",
        "A-12, as the key's three readings are taken as given",
        "it is read if it is there",
        _WHO,
        "`kit corpus verify` says so",
        lambda sets: _lacks(sets, EVENTS_FILE),
    ),
)
