"""A project driven through the command line, and small logs in each tool's shape."""

import json
import zipfile
from pathlib import Path

from projects import kit

from kit.project import load_project

SAMPLES = Path(__file__).parent / "samples"


class Report:
    def __init__(self, folder):
        self.folder, self.root = folder, folder / "report"
        assert kit("init", self.root).exit_code == 0

    def kit(self, *words):
        return kit("-C", self.root, *words)

    def lines(self, *words):
        result = self.kit(*words, "--json")
        assert result.exit_code == 0, result.stderr
        return [json.loads(line) for line in result.stdout.split("\n") if line]

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            content = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in content)
        elif isinstance(content, dict):
            content = json.dumps(content, indent=1)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def bring(self, name, content, *options):
        """Imports a file with this content, and returns its runs as stored."""
        results = self.lines("import", self.write(name, content), *options)
        return [self.project.runs[result["run"]] for result in results]

    def refusal(self, *words):
        """The message of an import that must fail and change nothing."""
        before = self.files()
        result = self.kit("import", *words)
        assert (result.exit_code, result.stdout, self.files()) == (2, "", before)
        return result.stderr.splitlines()[-1]

    def scores(self, *words):
        return [(line["items"], line["passed"], line["errors"]) for line in self.lines("score", *words)]

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.root.rglob("*")}

    def stored_text(self):
        return b"".join(filter(None, self.files().values())).decode()

    @property
    def project(self):
        return load_project(self.root)

    def items(self):
        (only,) = self.project.sets.values()
        return only.items


def inspect_sample(id, reply="4", value="C", **fields):
    choice = {"message": {"role": "assistant", "content": reply}, "stop_reason": "stop"}
    sample = {"id": id, "epoch": 1, "input": f"Question {id}", "target": "4"}
    return sample | {"output": {"choices": [choice]}, "scores": {"match": {"value": value}}} | fields


def inspect_log(samples, ids=None, model="mock/small", **spec):
    ids = ids or list(dict.fromkeys(sample["id"] for sample in samples))
    spec = {"task": "sums", "model": model, "dataset": {"sample_ids": ids}} | spec
    return {"version": 2, "status": "success", "eval": spec, "samples": samples}


def inspect_zip(path, log):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for sample in log["samples"]:
            archive.writestr(f"samples/{sample['id']}_epoch_{sample['epoch']}.json", json.dumps(sample))
        archive.writestr("header.json", json.dumps({key: log[key] for key in log if key != "samples"}))
    return path


def promptfoo_row(test, reply="4", success=True, checks=None, **fields):
    variables = fields.pop("vars", {"question": f"Question {test}"})
    return {
        "promptIdx": 0,
        "testIdx": test,
        "provider": {"id": "openai:small"},
        "prompt": {"raw": "Asked", "label": "{{question}}"},
        "vars": variables,
        "testCase": {"vars": variables, "assert": checks or [{"type": "equals", "value": "4"}]},
        "response": {"output": reply},
        "success": success,
        "failureReason": 0 if success else 1,
    } | fields


def promptfoo_log(rows, **outer):
    return {"evalId": "eval-1", "results": {"version": 3, "results": rows}} | outer


def lm_eval_line(number, reply="4", **fields):
    return {
        "doc_id": number,
        "doc": {"question": f"Question {number}"},
        "target": "4",
        "arguments": {"gen_args_0": {"arg_0": f"Q: Question {number}\nA:", "arg_1": {"until": ["\n"]}}},
        "resps": [[reply]],
        "filtered_resps": [reply],
    } | (fields or {"exact_match": float(reply == "4")})
