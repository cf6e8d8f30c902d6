"""Finds and starts Chromium. Importing this needs no extra."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from kit.errors import InputError, needs_extra
from kit.running.chat.settings import load_settings

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = (
    "--disable-lcd-text",  # Grey edges make smaller screenshots, which suit any screen.
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
)


class NoBrowserError(InputError):
    """The extra or the browser is not installed. An audit goes on without it; screenshots cannot."""


def find_chromium(root: Path) -> str | None:
    """The setting CHROMIUM, else a browser on PATH. None leaves Playwright's own."""
    if named := os.environ.get("CHROMIUM") or load_settings(root).get("CHROMIUM"):
        if found := shutil.which(named):
            return found
        raise InputError(f"the setting CHROMIUM names {named!r}, which is not a program; mend or unset it")
    return next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def open_chromium(root: Path) -> Iterator["Browser"]:
    try:
        import axe_playwright_python  # type: ignore[import-untyped]  # noqa: F401
        from playwright.sync_api import Error, sync_playwright
    except ModuleNotFoundError as error:
        raise NoBrowserError(needs_extra("a browser check", "browser", error)) from error
    path = find_chromium(root)
    with sync_playwright() as playwright:
        path = path or playwright.chromium.executable_path
        if not Path(path).exists():
            raise NoBrowserError(
                "no Chromium was found; put it on PATH, set CHROMIUM, or run: playwright install chromium"
            )
        try:
            with playwright.chromium.launch(executable_path=path, args=_FLAGS) as browser:
                yield browser
        except Error as error:
            raise InputError(f"the browser failed: {error.message.splitlines()[0]}", path) from error
