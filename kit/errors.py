"""The one error that a user can mend."""

from pathlib import Path


class InputError(Exception):
    """Bad input or usage. A command prints it as one line and exits 2."""

    def __init__(self, cause: str, file: str | Path | None = None, line: int | None = None) -> None:
        self.cause = cause
        self.file = None if file is None else str(file)
        self.line = line
        place = self.file if line is None else f"{self.file}:{line}"
        super().__init__(cause if file is None else f"{place}: {cause}")

    def __reduce__(self) -> tuple[object, ...]:
        """So that it comes back whole from a worker process."""
        return type(self), (self.cause, self.file, self.line)
