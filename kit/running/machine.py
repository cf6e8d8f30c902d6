"""Describes the machine that timings were taken on, without naming it."""

import os
import platform
import re
from pathlib import Path


def describe_machine() -> str:
    parts = [_processor(), f"{os.cpu_count() or 1} cores"]
    if hasattr(os, "sysconf"):
        parts.append(f"{os.sysconf('SC_PAGE_SIZE') * os.sysconf('SC_PHYS_PAGES') / 2**30:.0f} GiB")
    return ", ".join([*parts, f"{platform.system()} {platform.machine()}"])


def _processor() -> str:
    # On Linux the standard library gives only the architecture.
    cpuinfo = Path("/proc/cpuinfo")
    if cpuinfo.is_file() and (named := re.search(r"model name\s*:\s*(.+)", cpuinfo.read_text("utf-8"))):
        return named[1].strip()
    return platform.processor() or "unknown processor"
