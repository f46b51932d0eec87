"""Says what a photograph shows, with ResNet-18.

Its 47 MB are downloaded once, unless --model names a folder. This needs the packages
huggingface_hub and pillow, and scikit-learn for the sample photograph.
"""

import argparse
import json
from pathlib import Path

from huggingface_hub import hf_hub_download
from PIL import Image, ImageOps

import stridewise as sw

MODEL = "timm/resnet18.a1_in1k"
NAMES_FROM = "microsoft/resnet-50"  # Its settings have the names of ImageNet's classes.
SIDE = 224
MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
EPSILON = 1e-5

type Weights = dict[str, sw.Array]


def find_file(model: str, name: str) -> str:
    return str(Path(model, name) if Path(model).is_dir() else hf_hub_download(model, name))


def fold_norms(stored: Weights) -> Weights:
    """Turns each batch normalisation into a scale and a shift for each channel."""
    weights = {name: w for name, w in stored.items() if w.ndim > 1 or name == "fc.bias"}
    for name in (key.removesuffix(".running_var") for key in stored if key.endswith("_var")):
        scale = stored[f"{name}.weight"] / sw.sqrt(stored[f"{name}.running_var"] + EPSILON)
        shift = stored[f"{name}.bias"] - stored[f"{name}.running_mean"] * scale
        weights |= {f"{name}.scale": scale[:, None, None], f"{name}.shift": shift[:, None, None]}
    return weights


def convolve(x: sw.Array, w: Weights, name: str, norm: str, stride: int = 1) -> sw.Array:
    filters = w[f"{name}.weight"]
    y = sw.conv(x, filters, stride, padding=filters.shape[-1] // 2)
    return y * w[f"{norm}.scale"] + w[f"{norm}.shift"]


def block(x: sw.Array, w: Weights, name: str) -> sw.Array:
    halves = f"{name}.downsample.0.weight" in w
    y = sw.maximum(convolve(x, w, f"{name}.conv1", f"{name}.bn1", 2 if halves else 1), 0)
    if halves:
        x = convolve(x, w, f"{name}.downsample.0", f"{name}.downsample.1", 2)
    return sw.maximum(x + convolve(y, w, f"{name}.conv2", f"{name}.bn2"), 0)


@sw.fuse  # Each convolution becomes one kernel, with the scale, shift, sum and maximum after it.
def classify(images: sw.Array, w: Weights) -> sw.Array:
    """From normalised images, as (batch, 3, height, width), to the logits of the classes."""
    x = sw.max_pool(sw.maximum(convolve(images, w, "conv1", "bn1", 2), 0), 3, 2, padding=1)
    for layer in range(1, 5):
        x = block(block(x, w, f"layer{layer}.0"), w, f"layer{layer}.1")
    return sw.mean(x, axis=(2, 3)) @ w["fc.weight"].T + w["fc.bias"]


def prepare(photograph: Image.Image, device: sw.Device) -> sw.Array:
    square = ImageOps.fit(photograph.convert("RGB"), (SIDE, SIDE))
    pixels = sw.asarray(memoryview(square.tobytes()), device=device).reshape(1, SIDE, SIDE, 3)
    mean, deviation = (sw.asarray(x, sw.float32, device=device) for x in (MEAN, DEVIATION))
    return sw.moveaxis((pixels.astype(sw.float32) / 255 - mean) / deviation, -1, 1)


def sample_photograph() -> Image.Image:
    from sklearn.datasets import load_sample_image

    return Image.fromarray(load_sample_image("china.jpg"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photograph", nargs="?", help="default: scikit-learn's of a temple")
    parser.add_argument("--device", help="a name that `stridewise devices` lists")
    parser.add_argument("--model", default=MODEL, help="a name on the model hub, or a folder")
    options = parser.parse_args()

    device = sw.Device(options.device)
    photograph = Image.open(options.photograph) if options.photograph else sample_photograph()
    weights = fold_norms(sw.load(find_file(options.model, "model.safetensors"), device=device))
    logits = classify(prepare(ImageOps.exif_transpose(photograph), device), weights)[0]
    shares = sw.exp(logits - sw.max(logits))
    names = json.loads(Path(find_file(NAMES_FROM, "config.json")).read_bytes())["id2label"]
    best, classes = sw.top_k(shares / sw.sum(shares), 3)
    for share, number in zip(best.tolist(), classes.tolist(), strict=True):
        print(f"{share:6.1%}  {names[str(number)]}")


if __name__ == "__main__":
    main()
