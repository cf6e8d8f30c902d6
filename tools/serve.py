"""Serves a small chat model on loopback with Ollama, for the `notes` and `model` arms.

The weights come from the hub by name. Ollama's own import splits text into other tokens than SmolLM2 was trained
on, so this writes the GGUF file itself, once. It knows that family alone; for any other model, use `ollama pull`.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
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


def serve(name: str, weights: Path, port: int, threads: int) -> None:
    """A server and a model store of its own, so that an Ollama which is already running is left alone."""
    os.environ.update(
        OLLAMA_HOST=f"127.0.0.1:{port}",
        OLLAMA_MODELS=str(weights.with_name("ollama")),
        OLLAMA_CONTEXT_LENGTH=str(CONTEXT),
        OLLAMA_FLASH_ATTENTION="0",  # On a CPU it slows a long prompt down.
        OLLAMA_NO_CLOUD="1",
    )
    recipe, log = weights.with_suffix(".Modelfile"), weights.with_name("ollama.log")
    recipe.write_text(f"FROM ./{weights.name}\nPARAMETER num_thread {threads}\n", encoding="utf-8")
    with log.open("wb") as output, subprocess.Popen(["ollama", "serve"], stdout=output, stderr=output) as server:
        try:
            while b"Listening on" not in log.read_bytes():
                if server.poll() is not None:
                    sys.exit(f"serve: Ollama stopped; see {log}, or choose another --port")
                time.sleep(0.2)
            subprocess.run(["ollama", "create", name, "--file", recipe], check=True, capture_output=True)
            print(f"BASE_URL=http://127.0.0.1:{port}/v1\nMODEL={name}\nPROVIDER=ollama")
            print('STRUCTURED_OUTPUT=on\nTIMEOUT_SECONDS=400\nEXTRA_BODY={"max_tokens":320}', flush=True)
            server.wait()
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", choices=MODELS, default=MODELS[0])
    parser.add_argument("--port", type=int, default=8080)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    if shutil.which("ollama") is None:
        sys.exit("serve: ollama is not on PATH; install it from ollama.com, conda-forge or Homebrew")
    try:
        from platformdirs import user_cache_path

        cache = user_cache_path("evidence-kit", appauthor=False, ensure_exists=True)
        weights = cache / f"{options.model.replace('/', '--')}-q8_0.gguf"
        if not weights.exists():
            convert(options.model, weights)
    except ModuleNotFoundError as error:
        sys.exit(f'serve: {error.name} is not installed; run: pip install ".[serve]"')
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that a kill also stops the server.
    with suppress(KeyboardInterrupt):
        # The name says how the weights were rounded, because a run records it.
        serve(f"{options.model}:Q8_0", weights, options.port, options.threads)


if __name__ == "__main__":
    main()
