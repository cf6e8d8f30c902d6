"""Which column of a table plays which role."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from kit.errors import InputError

ROLES = {
    "id": "id item_id sample_id question_id test_id case_id example_id task_id qid uid",
    "input": "input question prompt query problem inputs user_input instruction text",
    "target": "target expected expected_output expected_answer ground_truth reference reference_answer gold "
    "gold_answer correct_answer ideal targets truth label answer",
    "output": "output response prediction completion reply actual actual_output model_output model_answer "
    "model_response predicted generation outputs pred answer",
    "score": "score grade passed pass correct is_correct success",
    "model": "model model_name model_id provider arm",
    "explanation": "explanation",
    "error": "error",
    "finish_reason": "finish_reason stop_reason",
    "seconds": "seconds",
    "input_tokens": "input_tokens prompt_tokens",
    "output_tokens": "output_tokens completion_tokens",
    "repeat": "",
}
"""Each role's usual names, the surest first. A column named `trial` may be anything, so `repeat` has none."""

MAIN_ROLES = ("id", "input", "target", "output", "score", "model")


def plain(name: str) -> str:
    return re.sub(r"[\s_.-]+", "", name.casefold())


def find_roles(header: Sequence[str], mapped: Mapping[str, str]) -> dict[str, int]:
    """Each role that has a column, with its place. `answer` is the output unless another column is."""
    places: dict[str, int] = {}
    for place, name in enumerate(header):
        places.setdefault(plain(name), place)
    roles = {role: places.pop(plain(name)) for role, name in mapped.items() if plain(name) in places}
    for role in sorted(ROLES, key=lambda role: role != "output"):
        if role not in mapped:
            found = next((name for name in map(plain, ROLES[role].split()) if name in places), None)
            if found is not None:
                roles[role] = places.pop(found)
    # With `answer` alone, the table is a dataset that holds no replies.
    lone = "output" in roles and "output" not in mapped and plain(header[roles["output"]]) == "answer"
    if lone and not {"target", "score"} & roles.keys():
        roles["target"] = roles.pop("output")
    return roles


class NoRepliesError(InputError):
    """A table with no output column, such as a dataset that lies beside the logs."""


def check_roles(header: Sequence[str], mapped: Mapping[str, str], file: Path, line: int) -> dict[str, int]:
    roles = find_roles(header, mapped)
    has = f"its columns are {', '.join(repr(name[:40]) for name in header[:30] if name)}"
    for role, name in mapped.items():
        if role not in roles:
            raise InputError(f"no column {name!r} for --map {role}={name}; {has}", file, line)
    for role in ("output", "input", *([] if "score" in roles else ["target"])):
        if role not in roles:
            wanted = "`target` or `score`" if role == "target" else f"`{role}`"
            error = NoRepliesError if role == "output" else InputError
            raise error(f"no {wanted} column; {has}; name one with --map {role}=COLUMN", file, line)
    names = [plain(name) for name in header]
    for place in roles.values():
        if names.count(names[place]) > 1:
            raise InputError(f"two columns are named {header[place]!r}; rename one", file, line)
    return roles
