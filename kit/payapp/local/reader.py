"""Answers questions about notes with a tuned encoder, on the CPU."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from kit.errors import InputError
from kit.payapp.notes.events import Question, Reading


class LocalReader(Struct, frozen=True):
    """`model` is the base model's name on the hub; `weights_digest` is the SHA-256 of the trained file."""

    model: str
    weights_digest: str
    answer: Callable[[Question], Reading]

    def read(self, questions: Sequence[Question]) -> list[Reading]:
        """Each question is run alone, so its reading never depends on its neighbours."""
        return [self.answer(question) for question in questions]


def load() -> LocalReader:
    """Load the reader. The first call on a machine downloads the base model."""
    # Imported here so that the base install, which lacks these libraries, can still import this module.
    try:
        from kit.payapp.local.base import MODEL, Base
        from kit.payapp.local.model import Model
        from kit.payapp.local.tuning import read_tuning
    except ModuleNotFoundError as error:
        raise InputError(
            f"the local arm needs {error.name}, which is not installed; "
            'from the repository, run: pip install ".[local]"'
        ) from error

    tuning = read_tuning()
    return LocalReader(MODEL, tuning.digest, Model(Base(), tuning).answer)
