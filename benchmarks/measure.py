"""Time and peak memory of a whole process."""

import os
import platform
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

KIT = (sys.executable, "-m", "kit")


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # Peak resident memory.

    def then(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, max(self.megabytes, other.megabytes))

    def __str__(self) -> str:
        return f"{self.seconds:8.2f} s {self.megabytes:7.0f} MB"


def measure(*command: str | Path) -> Cost:
    """Runs a command from start to exit. One that fails ends the benchmark."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def import_and_build(log: Path, project: Path) -> tuple[Cost, Cost]:
    measure(*KIT, "init", project)
    return measure(*KIT, "-C", project, "import", log), measure(*KIT, "-C", project, "build")


def machine() -> str:
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, "
        f"Python {platform.python_version()}, load {os.getloadavg()[0]:.1f} at the start"
    )
