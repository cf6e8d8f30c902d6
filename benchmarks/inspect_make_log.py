"""Writes a log of sums with Inspect's mock model. It runs in Inspect's environment: SAMPLES FOLDER."""

import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match


def reply(messages, *_):  # type: ignore[no-untyped-def]
    first, second = (int(word) for word in messages[-1].text.rstrip("?").split() if word.isdigit())
    output = ModelOutput.from_content("mockllm", f"The sum is {first + second + (first % 4 == 0)}")
    output.usage = ModelUsage(input_tokens=9, output_tokens=5, total_tokens=14)
    return output


if __name__ == "__main__":
    samples = [
        Sample(f"What is {n} plus {n % 97}?", target=str(n + n % 97), id=n, metadata={"group": f"g{n % 5}"})
        for n in range(1, int(sys.argv[1]) + 1)
    ]
    task = Task(samples, scorer=match(), name="sums")
    model = get_model("mockllm/model", custom_outputs=reply)
    (log,) = eval(task, model=model, log_dir=sys.argv[2], display="none", log_realtime=False)
    sys.exit(log.status != "success")
