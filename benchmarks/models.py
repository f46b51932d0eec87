"""Runs ResNet-50, BERT, GPT-2 and Whisper-tiny in float32, beside PyTorch and Inductor.

Each is compiled with `fullgraph=True`, and is also exported, saved and run from C by the
`stridewise` command. A result that differs from that of eager PyTorch fails the run.
"""

import argparse
import collections
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers

import stridewise as sw
import timing

PEERS = ("eager", "Inductor")
TOKENS = 64
# Of the largest result. The order of float32's sums differs.
TOLERANCE = 1e-4

type Inputs = dict[str, Any]


class Model(NamedTuple):
    repository: str
    loader: str
    configure: Callable[[], Any]  # gives the same sizes without a download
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
    "resnet": Model(
        "microsoft/resnet-50",
        "AutoModelForImageClassification",
        partial(transformers.ResNetConfig, num_labels=1000),
        images,
    ),
    "bert": Model(
        "google-bert/bert-base-uncased",
        "AutoModel",
        transformers.BertConfig,
        padded_text,
        "last_hidden_state",
    ),
    "gpt2": Model(
        "openai-community/gpt2", "AutoModelForCausalLM", transformers.GPT2Config, padded_text
    ),
    "whisper": Model(
        "openai/whisper-tiny", "AutoModelForSpeechSeq2Seq", transformers.WhisperConfig, speech
    ),
}


def load(model: Model, random_weights: bool) -> Any:
    loader = getattr(transformers, model.loader)
    if random_weights:
        module = loader.from_config(model.configure())
    else:
        module = loader.from_pretrained(model.repository)
    module.config.use_cache = False
    return module.eval().requires_grad_(False)


def error_of(got: Any, expected: Any) -> float:
    got = torch.from_dlpack(got.to_device("cpu")) if isinstance(got, sw.Array) else got.cpu()
    return float((got - expected.cpu()).abs().max() / expected.abs().max())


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


def shares_tensors(device: str) -> bool:
    return sw.Device(device).name.startswith("cuda:") or bool(
        sw.Device(device).properties["host_memory"]
    )


def job_of(name: str, module: Any, inputs: Inputs, mode: str | None = None) -> timing.Job:
    """A device that cannot share PyTorch's tensors runs a program, on inputs of its own."""
    if name == "Inductor":
        module = torch.compile(module, fullgraph=True, dynamic=False, mode=mode)
    elif name != "eager" and shares_tensors(name):
        backend: Inputs = {"backend": "stridewise", "options": {"device": name}}
        module = torch.compile(module, fullgraph=True, dynamic=False, **backend)
    elif name != "eager":
        program = sw.from_torch(torch.export.export(module, (), inputs), device=name)
        arrays = {key: sw.from_dlpack(x, device=name) for key, x in inputs.items()}
        return timing.Job(partial(program, **arrays), lambda _: sw.synchronize(name), tiered=False)
    if next(iter(inputs.values())).is_cuda:
        call = partial(module, **inputs)
        return timing.Job(call, lambda _: torch.cuda.synchronize(), tiered=False)
    return timing.Job(partial(module, **inputs), id, tiered=name not in PEERS)


def race(module: Any, model: Model, batch: int, options: Any) -> tuple[list[float], timing.Times]:
    """Prints each contestant's times. Gives our errors, and the peers' times over ours."""
    torch.compiler.reset()
    inputs = {name: x.to(options.torch_device) for name, x in model.draw(batch).items()}
    peers = PEERS if options.inductor else PEERS[:1]
    jobs, results, first = {}, {}, {}
    for name in (peers[0], *options.devices, *peers[1:]):
        start = time.perf_counter()
        job = jobs[name] = job_of(name, module, inputs, options.mode)
        results[name] = job.call()
        job.wait(results[name])
        first[name] = time.perf_counter() - start
    times = timing.median_times(jobs, options.repeats)
    expected: Any = results["eager"]
    errors, ratios = [], {}
    for name in options.devices:
        latest: Any = jobs[name].call()
        errors.append(error_of(latest[model.output], expected[model.output]))
        rivals = peers if shares_tensors(name) else peers[:1]
        ratios[name] = min(times[peer] for peer in rivals) / times[name]
        if options.inductor:
            ratios[f"first result on {name}"] = first["Inductor"] / first[name]
    listed = "  ".join(f"{x} {times[x] * 1000:.2f} ms ({first[x]:.1f} s)" for x in jobs)
    print(f"  batch {batch}: {listed}  error {max(errors):.1e}", flush=True)
    return errors, ratios


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=MODELS, default=[*MODELS])
    parser.add_argument("--batches", nargs="*", type=int, default=[1, 8])
    parser.add_argument("--devices", nargs="+", default=["local-task"])
    parser.add_argument("--torch-device", default="cpu", help="where the peers run")
    parser.add_argument("--random-weights", action="store_true", help="downloads nothing")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--inductor", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--mode", help="Inductor's, such as reduce-overhead")
    parser.add_argument("--from-c", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--cold", action=argparse.BooleanOptionalAction, default=True)
    return parser.parse_args()


def run(options: argparse.Namespace) -> int:
    print("The median time of a call, and in brackets the time to the first result.")
    errors, ratios = [], collections.defaultdict(list)
    for name in options.models:
        print(name, flush=True)
        model = MODELS[name]
        module = load(model, options.random_weights)
        for device in options.devices if options.from_c else ():
            errors.append(from_c(module, model, device))
            print(f"  from C on {device}: error {errors[-1]:.1e}", flush=True)
        for batch in options.batches:
            new_errors, new_ratios = race(module.to(options.torch_device), model, batch, options)
            errors += new_errors
            for label, ratio in new_ratios.items():
                ratios[label].append(ratio)
        if fallbacks := sw.torch_fallbacks():
            print(f"  left to PyTorch: {', '.join(fallbacks)}")
    for label, values in ratios.items():
        mean = statistics.geometric_mean(values)
        print(f"{label}: geometric mean of the ratios {mean:.2f}, least {min(values):.2f}")
    return not all(error <= TOLERANCE for error in errors)


def main() -> int:
    options = parse_options()
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.manual_seed(0)
    torch.backends.cudnn.allow_tf32 = False
    with tempfile.TemporaryDirectory() as caches:
        if options.cold:
            os.environ["TORCHINDUCTOR_CACHE_DIR"] = f"{caches}/inductor"
            os.environ["CUDA_CACHE_PATH"] = f"{caches}/cuda"
            os.environ["__GL_SHADER_DISK_CACHE_PATH"] = caches
            sw.configure("cache_dir", f"{caches}/stridewise")
        return run(options)


if __name__ == "__main__":
    sys.exit(main())
