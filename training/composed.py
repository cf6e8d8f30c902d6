"""Notes about several records, put together from clauses about one."""

import random
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from kit.payapp.notes.events import Subject
from training.examples import Wording
from training.named import names_of

_TIMES = 7
_OTHER_IDS = {Subject.TICKET: "DT-777", Subject.PROGRESS: "PR-555"}
_JOINTS = (("; ", "; "), (", ", ", and "), (". ", ". "), (", ", ", but "), (" and ", " and "), (" / ", " / "))


def composed(clauses: Sequence[Wording]) -> Iterator[Wording]:
    """Each clause several times, among one or two about other records, on its own day or on others."""
    for clause in clauses:
        chance = random.Random(clause.text)
        for _ in range(_TIMES):
            others = [_of_another(each, chance) for each in chance.sample(clauses, chance.choice((1, 1, 2)))]
            parts = [_with_thing(clause, chance), *others]
            chance.shuffle(parts)
            joint, last = chance.choice(_JOINTS)
            yield replace(clause, text=f"{joint.join(parts[:-1])}{last}{parts[-1]}.")


def _with_thing(clause: Wording, chance: random.Random) -> str:
    return clause.text.replace("{thing}", chance.choice(chance.choice(names_of(clause)).said))


def _of_another(clause: Wording, chance: random.Random) -> str:
    other = _OTHER_IDS.get(Subject(clause.subject), "CO-09")
    text = _with_thing(clause, chance).replace("{id}", other).replace("{twin}", other)
    return text.replace("{date}", chance.choice(("{earlier}", "{earlier}", "{date}", "{later}", "{later}")))
