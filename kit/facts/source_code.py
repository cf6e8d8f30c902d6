"""Reads the kit's own source, so that the Code and grader pages cannot drift from it."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from kit.plugins.story import ModuleFacts


def formula_of(grade: Callable[..., Any]) -> str | None:
    """A grader's source, followed by that of the functions in its module which it calls."""
    found: dict[Callable[..., Any], str] = {}
    waiting = [grade]
    while waiting and len(found) < 10:
        function = waiting.pop(0)
        if function in found or not inspect.isfunction(function):
            continue
        try:
            found[function] = textwrap.dedent(inspect.getsource(function))
        except OSError:  # Typed at a prompt, so there is no source to show.
            continue
        named = (function.__globals__.get(name) for name in function.__code__.co_names)
        waiting += [other for other in named if inspect.isfunction(other) and other.__module__ == grade.__module__]
    return "\n\n".join(found.values()) or None


def module_facts(name: str) -> ModuleFacts:
    """A module's public signatures. It is parsed and never imported, so no extra needs to be installed."""
    path = name.replace(".", "/") + ".py"
    source = files("kit").joinpath(path.removeprefix("kit/")).read_text("utf-8")
    tree, lines = ast.parse(source), source.split("\n")

    def signatures(body: list[ast.stmt]) -> list[str]:
        found = []
        for node in body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and not node.name.startswith("_"):
                head = lines[node.lineno - 1 : max(node.lineno, node.body[0].lineno - 1)]
                while len(head) > 1 and head[-1].strip()[:1] in ("", "#", "@"):
                    head.pop()
                found += head + (signatures(node.body) if isinstance(node, ast.ClassDef) else [])
        return found

    job = (ast.get_docstring(tree) or "").partition("\n")[0].replace("`", "")
    return ModuleFacts(path=path, job=job, lines=len(lines) - 1, signatures="\n".join(signatures(tree.body)))
