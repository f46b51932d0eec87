"""Runs ResNet-50, BERT, GPT-2 and Whisper-tiny from their real weights, beside PyTorch.

Each is compiled with `fullgraph=True`, and is also exported, saved and run from C by the
`stridewise` command. A result that differs from that of eager PyTorch fails the run.
"""

import argparse
import functools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

import stridewise as sw
import timing

TOKENS = 64
# Of the largest result. The order of float32's sums differs.
TOLERANCE = 1e-4

type Inputs = dict[str, Any]


class Model(NamedTuple):
    repository: str
    loader: str
    draw: Callable[[int], Inputs]
    output: str = "logits"


def tokens(batch: int) -> Any:
    return torch.randint(1000, 20000, (batch, TOKENS))


def padded_text(batch: int) -> Inputs:
    mask = torch.arange(TOKENS) < torch.randint(TOKENS // 2, TOKENS, (batch, 1))
    return {"input_ids": tokens(batch), "attention_mask": mask.long()}


def speech(batch: int) -> Inputs:
    return {"input_features": torch.randn(batch, 80, 3000), "decoder_input_ids": tokens(batch)}


def images(batch: int) -> Inputs:
    return {"pixel_values": torch.randn(batch, 3, 224, 224)}


MODELS = {
    "resnet": Model("microsoft/resnet-50", "AutoModelForImageClassification", images),
    "bert": Model("google-bert/bert-base-uncased", "AutoModel", padded_text, "last_hidden_state"),
    "gpt2": Model("openai-community/gpt2", "AutoModelForCausalLM", padded_text),
    "whisper": Model("openai/whisper-tiny", "AutoModelForSpeechSeq2Seq", speech),
}


def load(model: Model) -> Any:
    module = getattr(transformers, model.loader).from_pretrained(model.repository)
    module.config.use_cache = False
    return module.eval().requires_grad_(False)


def error_of(got: Any, expected: Any) -> float:
    return float((got - expected).abs().max() / expected.abs().max())


def from_c(module: Any, model: Model, device: str) -> float:
    """The error of a saved program, at another batch size than it was exported with."""
    example, inputs = model.draw(2), model.draw(1)
    shapes = {name: {0: torch.export.Dim.DYNAMIC} for name in example}
    program = sw.from_torch(torch.export.export(module, (), example, dynamic_shapes=shapes))
    with tempfile.TemporaryDirectory() as folder:
        sw.save(Path(folder, "model.stridewise"), program)
        np.savez(Path(folder, "in.npz"), **{name: x.numpy() for name, x in inputs.items()})
        arguments = [f"{name}=in.npz:{name}" for name in inputs]
        command = ["stridewise", "run", "model.stridewise", *arguments, "-d", device]
        subprocess.run([*command, "-o", "out.npz"], cwd=folder, check=True, stdout=subprocess.PIPE)
        with np.load(Path(folder, "out.npz")) as results:
            got = torch.from_numpy(results[model.output])
    return error_of(got, module(**inputs)[model.output])


def race(module: Any, model: Model, batch: int, options: Any) -> tuple[float, float]:
    """Prints each contestant's times. Gives our error, and the faster peer's time over ours."""
    torch.compiler.reset()
    inputs = model.draw(batch)
    compiled = functools.partial(torch.compile, module, fullgraph=True, dynamic=False)
    calls = {"eager": module, "ours": compiled(backend="stridewise", options=options.backend)}
    calls |= {"Inductor": compiled()} if options.inductor else {}
    results, first = {}, {}
    for name, call in calls.items():
        start = sum(os.times()[:4])
        results[name] = call(**inputs)[model.output]
        first[name] = sum(os.times()[:4]) - start
    jobs = {name: timing.Job(functools.partial(f, **inputs), id) for name, f in calls.items()}
    timing.warm_up([jobs["ours"]])
    clock = time.thread_time if options.threads == 1 else time.perf_counter
    best = dict.fromkeys(jobs, float("inf"))
    for name, job in [*jobs.items()] * options.repeats:
        timing.settle()
        best[name] = min(best[name], timing.time_once(job, clock=clock))
    ratio = min(seconds for name, seconds in best.items() if name != "ours") / best["ours"]
    error = error_of(calls["ours"](**inputs)[model.output], results["eager"])
    times = "  ".join(f"{x} {best[x] * 1000:.1f} ms ({first[x]:.1f} s)" for x in calls)
    print(f"  batch {batch}: {times}  ratio {ratio:.2f}  error {error:.1e}", flush=True)
    return error, ratio


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=[*MODELS])
    parser.add_argument("--batches", nargs="*", type=int, default=[1, 8])
    parser.add_argument("--device", default="local-task")
    parser.add_argument("--threads", type=int, help="1 times the thread's CPU time")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--inductor", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--from-c", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()
    options.backend = {"device": options.device}
    if options.threads:
        torch.set_num_threads(options.threads)
        sw.configure("num_threads", options.threads)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    print("The least time of a call, and in brackets the CPU time of the first one.")
    errors, ratios = [], []
    for name in options.models:
        print(name, flush=True)
        module = load(MODELS[name])
        for batch in options.batches:
            error, ratio = race(module, MODELS[name], batch, options)
            errors.append(error)
            ratios.append(ratio)
        if options.from_c:
            errors.append(from_c(module, MODELS[name], options.device))
            print(f"  from C: error {errors[-1]:.1e}", flush=True)
        if fallbacks := sw.torch_fallbacks():
            print(f"  left to PyTorch: {', '.join(fallbacks)}")
    if ratios:
        print(f"geometric mean of the ratios: {statistics.geometric_mean(ratios):.2f}")
    return not all(error <= TOLERANCE for error in errors)


if __name__ == "__main__":
    sys.exit(main())
