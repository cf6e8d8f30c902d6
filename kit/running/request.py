"""What `kit run` was asked for."""

from msgspec import Struct

from kit.errors import InputError
from kit.store.run_files import checked_name

ALL = "all"
MOST_REPEATS = 1_000
MOST_JOBS = 64


class Request(Struct, frozen=True, kw_only=True):
    """Each field is the flag of that name."""

    arm: str
    id: str
    set: str | None = None
    limit: int | None = None
    resume: bool = False
    repeat: int = 1
    vary: tuple[str, ...] = ()
    attack: str | None = None
    clean: str | None = None
    supersedes: str | None = None
    reason: str | None = None
    jobs: int = 1

    def __post_init__(self) -> None:
        checked_name(self.id, "a run id")
        if self.limit is not None and self.limit < 1:
            raise InputError("--limit must be 1 or more")
        if not 1 <= self.repeat <= MOST_REPEATS:
            raise InputError(f"--repeat must be from 1 to {MOST_REPEATS}")
        if not 1 <= self.jobs <= MOST_JOBS:
            raise InputError(f"--jobs must be from 1 to {MOST_JOBS}")
        if self.attack and self.vary:
            raise InputError("--attack and --vary are separate experiments; record a run for each")
        if self.clean and not (self.attack or self.vary or self.repeat > 1 or self.resume):
            raise InputError("--clean pairs a run that has --attack, --vary or --repeat; add one, or drop it")
        if bool(self.supersedes) != bool(self.reason and self.reason.strip()):
            raise InputError("--supersedes RUN and --reason TEXT go together; the history shows the reason")
        if self.supersedes == self.id:
            raise InputError("a run cannot supersede itself; give the new run another --id")
