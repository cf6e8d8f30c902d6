"""Stores what the base model computes under transformers, for a test of the NumPy encoder.

Run it as `python training/reference.py`, in an environment with only torch and transformers. It uses none of the kit.
"""

import json
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer  # type: ignore[import-not-found]

MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
REVISION = "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7"
OUT = Path(__file__).parents[1] / "tests" / "payapp" / "reference_states.json"
LAYERS = (0, 1, 10, 20)
STEP = 257  # One number in so many is kept. It is odd, so that each token gives other features.
PAIRS = (
    ("the café's $1,250.50 of pipe ( ticket X) went back on June 4.", "The ticket X load was returned or installed."),
    # Longer than the model takes in, so that every distance is used.
    ("it rained, so nobody signed change order X or its 2 copies. " * 12, "Change order X is fully signed."),
)


def main() -> None:
    tokenizer = AutoTokenizer.from_pretrained(MODEL, revision=REVISION)
    model = AutoModel.from_pretrained(MODEL, revision=REVISION, dtype=torch.float32).eval()
    cases = []
    for text, claim in PAIRS:
        tokens = tokenizer(text, claim, truncation="only_first", max_length=128, return_tensors="pt")
        with torch.no_grad():
            states = model(**tokens, output_hidden_states=True).hidden_states
        kept = {layer: [round(each, 3) for each in states[layer].flatten()[::STEP].tolist()] for layer in LAYERS}
        cases.append({"text": text, "claim": claim, "ids": tokens["input_ids"][0].tolist(), "states": kept})
    OUT.write_text(json.dumps({"model": MODEL, "revision": REVISION, "step": STEP, "cases": cases}) + "\n", "utf-8")


if __name__ == "__main__":
    main()
