"""export_gpt2.py and generate.c, against the model in PyTorch of benchmarks/generation.py."""

import functools
import itertools
import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.numpy
from tokenizers import Tokenizer, models, pre_tokenizers

ROOT = Path(__file__).parents[2]
TINY = {
    "vocab_size": 200,
    "n_positions": 24,
    "n_embd": 16,
    "n_head": 2,
    "n_layer": 1,
    "layer_norm_epsilon": 1e-5,
}
PROMPT = [3, 14, 15, 9, 26]
# These compile slowly, and with one token `prefill` takes most of the kernels of `decode`.
SHORT_PROMPTS = {"opencl": [3], "level-zero": [3]}


def export(*arguments):
    example = runpy.run_path(str(ROOT / "examples/export_gpt2.py"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["export_gpt2.py", *map(str, arguments)])
        example["main"]()


def generate(build, *arguments):
    command = [build / "examples/generate", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    lines = [x for x in result.stdout.splitlines() if not x.startswith("Validation Layer Info")]
    return result.returncode, "\n".join(lines), result.stderr


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """The file of a model with random weights, and what gives PyTorch's tokens for a prompt."""
    folder = tmp_path_factory.mktemp("gpt2")
    benchmark = runpy.run_path(str(ROOT / "benchmarks/generation.py"))
    weights = benchmark["random_weights"](TINY)
    safetensors.numpy.save_file(weights, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(TINY))
    tokenizer = Tokenizer(models.WordLevel({f"Ġ{i}": i for i in range(TINY["vocab_size"])}))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel()
    tokenizer.save(str(folder / "tokenizer.json"))
    export(folder / "tiny.stridewise", "--model", folder)
    return folder / "tiny.stridewise", functools.partial(benchmark["from_pytorch"], TINY, weights)


def room_after(prompt):
    return TINY["n_positions"] - len(prompt) + 1


@pytest.mark.parametrize("name", ["local-sync", "local-task", "vulkan", "opencl", "level-zero"])
def test_c_generates_the_tokens_of_pytorch(name, tiny, build):
    path, from_pytorch = tiny
    prompt = SHORT_PROMPTS.get(name, PROMPT)
    expected = list(itertools.islice(from_pytorch(prompt, "cpu"), room_after(prompt)))
    assert len(set(expected)) > 4
    code, text, errors = generate(build, path, name, len(expected), *prompt)
    assert (code, text) == (0, "".join(f" {token}" for token in expected)), errors


def test_a_text_cannot_outgrow_the_cache(tiny, build, monkeypatch):
    monkeypatch.setenv("STRIDEWISE_VALIDATE_LEAKS", "0")  # The example exits at its first error.
    code, _, errors = generate(build, tiny[0], "local-task", room_after(PROMPT) + 1, *PROMPT)
    assert code == 1
    assert "generate: decode: " in errors
    assert "24" in errors


def test_the_c_program_is_short():
    assert len((ROOT / "examples/generate.c").read_text().splitlines()) < 60


def test_the_real_model_continues_as_it_does_in_transformers(tmp_path, build, capsys):
    path = tmp_path / "gpt2.stridewise"
    export(path, "The capital of France is")
    code, text, errors = generate(build, path, "local-task", 12, *capsys.readouterr().out.split())
    path.unlink()
    # From `generate(max_new_tokens=12, do_sample=False)` of transformers 5.17.
    assert text == " the capital of the French Republic. The capital of France is", errors
    assert code == 0
