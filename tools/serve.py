"""Serves a small chat model on loopback with llama.cpp, for the `notes` and `model` arms.

The weights come from the hub by name. llama.cpp's packages hold no converter, so this writes the GGUF file
itself, once. It knows the SmolLM2 family alone; for any other model, give `llama-server` a GGUF file.
Flags that this script does not know go to `llama-server`.
"""

import argparse
import json
import os
import shutil
import sys
from pathlib import Path

MODELS = tuple(f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M"))
CONTEXT = 8192


def convert(model: str, target: Path) -> None:
    import gguf
    import ml_dtypes  # noqa: F401  # Teaches numpy the bfloat16 that the weights are stored in.
    from huggingface_hub import snapshot_download
    from safetensors.numpy import load_file

    folder = Path(snapshot_download(model, allow_patterns=["model.safetensors", "config.json", "tokenizer*"]))
    config = json.loads((folder / "config.json").read_bytes())
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    staged = target.with_suffix(".new")
    writer = gguf.GGUFWriter(staged, "llama")
    writer.add_name(model)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    tokens = sorted(vocabulary, key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, stored in sorted(load_file(folder / "model.safetensors").items()):
        weights = stored.astype("float32")
        if count := heads.get(name.split(".")[-2]):
            # The hub keeps a head's rotary pairs as two halves, and llama.cpp keeps them side by side.
            weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weights, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    staged.replace(target)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--model", choices=MODELS, default=MODELS[0])
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--threads", type=int, default=1)
    options, passed_on = parser.parse_known_args()
    server = shutil.which("llama-server")
    if server is None:
        sys.exit("serve: llama-server is not on PATH; install llama.cpp, from conda-forge or Homebrew")
    try:
        from platformdirs import user_cache_path

        cache = user_cache_path("evidence-kit", appauthor=False, ensure_exists=True)
        weights = cache / f"{options.model.replace('/', '--')}-q8_0.gguf"
        if not weights.exists():
            convert(options.model, weights)
    except ModuleNotFoundError as error:
        sys.exit(f'serve: {error.name} is not installed; run: pip install ".[serve]"')
    # The name says how the weights were rounded, because a run records it.
    name = f"{options.model}:Q8_0"
    print(f"BASE_URL=http://127.0.0.1:{options.port}/v1\nMODEL={name}\nPROVIDER=llama.cpp")
    print("STRUCTURED_OUTPUT=on\nTIMEOUT_SECONDS=400", flush=True)
    flags = {
        "--model": weights,
        "--alias": name,
        "--host": "127.0.0.1",
        "--port": options.port,
        "--threads": options.threads,
        "--ctx-size": CONTEXT,
        "--parallel": 1,
        "--flash-attn": "off",  # On a CPU it slows a long prompt down.
    }
    os.execv(server, [server, *(str(word) for pair in flags.items() for word in pair), *passed_on])


if __name__ == "__main__":
    main()
