"""Tells a file's format from its content."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from kit.errors import InputError
from kit.importers import delimited, inspect_log, lm_eval, promptfoo, tables
from kit.importers.archive import open_archive
from kit.importers.columns import MAIN_ROLES, find_roles
from kit.importers.decoding import TOO_DEEP, TOO_LARGE, JsonStream, open_text
from kit.importers.draft import Found, Intake, Options

KNOWN = "kit imports Inspect, promptfoo and lm-eval logs, and tables as CSV, TSV or JSON Lines"

_TABLE_SUFFIXES = (".csv", ".tsv")
_PROMPTFOO_SUMMARY = ("version", "timestamp", "prompts", "results", "stats")
_MOST_KEYS = 1_000


@dataclass(frozen=True)
class Format:
    name: str
    read: Callable[[Path, Intake], Found]


INSPECT_ZIP = Format("Inspect", inspect_log.read_zip)
INSPECT_JSON = Format("Inspect", inspect_log.read_json)
PROMPTFOO = Format("promptfoo", promptfoo.read)
PROMPTFOO_LINES = Format("promptfoo", promptfoo.read_lines)
LM_EVAL = Format("lm-eval", lm_eval.read)
LM_EVAL_RESULTS = Format("lm-eval results", lambda path, intake: [])  # Read with each of its samples files.
DELIMITED = Format("table", tables.read_delimited)
RECORDS = Format("table", tables.read_records)


class OtherKindError(InputError):
    """Not a log at all. It is skipped in a folder, and refused where it was named."""


def format_of(path: Path, options: Options) -> Format:
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(b"PK\x03\x04") or (path.suffix == ".eval" and b"PK\x03\x04".startswith(start)):
        return INSPECT_ZIP if path.suffix == ".eval" else _zip_format(path)
    if not start:
        raise OtherKindError("the file is empty", path)
    opening = start.removeprefix(b"\xef\xbb\xbf").lstrip()[:1]
    is_table = path.suffix.lower() in _TABLE_SUFFIXES
    if opening == b"{" or (opening == b"[" and not is_table):
        found = _json_format(path, options)
    elif is_table:
        found = DELIMITED
    else:
        found = DELIMITED if _has_header(path, options) else None
    if found is None:
        error = InputError if path.suffix == ".eval" else OtherKindError
        raise error(f"not a log or a table of answers; {KNOWN}", path)
    return found


def _zip_format(path: Path) -> Format:
    with open_archive(path) as archive:
        names = archive.names
    if any(name in names for name in inspect_log.HEADERS):
        return INSPECT_ZIP
    if "xl/workbook.xml" in names or "content.xml" in names:
        raise OtherKindError("this is a workbook; save its sheet as CSV (UTF-8)", path)
    raise OtherKindError(inspect_log.NO_HEADER, path)


def _has_header(path: Path, options: Options) -> bool:
    try:
        return delimited.find_layout(path, options).known >= 3
    except InputError:
        return False


def _json_format(path: Path, options: Options) -> Format | None:
    """Reads keys until one tells. A file that breaks before then could be a log, unless its name says not."""
    try:
        with open_text(path) as text:
            return _by_keys(JsonStream(text, path), options)
    except InputError as error:
        if path.suffix in (".json", ".jsonl", ".eval") or error.cause in (TOO_DEEP, TOO_LARGE):
            raise
        return None


def _by_keys(stream: JsonStream, options: Options) -> Format | None:
    if stream.peek() == "[":
        next(stream.elements(), None)
        if stream.peek() != "{":
            if stream.peek() == "[":
                stream.skip()
            return None
    keys: list[str] = []
    for key in islice(stream.members(), _MOST_KEYS):
        if key == "eval" and stream.peek() == "{":
            if {"task", "model"} <= stream.value(dict).keys():
                return INSPECT_JSON
        elif key == "results" and ("evalId" in keys or keys[:1] == ["version"]):
            return PROMPTFOO
        elif key == "results" and stream.peek() == "{":
            for inner in stream.members():
                if inner in _PROMPTFOO_SUMMARY:
                    return PROMPTFOO
                stream.skip()
        else:
            stream.skip()
        keys.append(key)
    if "doc_id" in keys and "resps" in keys:
        return LM_EVAL
    if "results" in keys and ("configs" in keys or "versions" in keys):
        return LM_EVAL_RESULTS
    if "promptIdx" in keys and "success" in keys:
        return PROMPTFOO_LINES
    return RECORDS if len(find_roles(keys, options.columns).keys() & MAIN_ROLES) >= 2 else None
