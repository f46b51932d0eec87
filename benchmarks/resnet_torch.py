"""ResNet-18 in eager PyTorch, on the weights that examples/resnet.py loads."""

from workloads import Array, Shape

WIDTHS = (64, 128, 256, 512)
NORM_PARTS = ("running_mean", "running_var", "weight", "bias")


def shapes() -> dict[str, Shape]:
    found: dict[str, Shape] = {"fc.weight": (1000, 512), "fc.bias": (1000,)}

    def add(name: str, norm: str, shape: Shape) -> None:
        found.update({f"{name}.weight": shape} | {f"{norm}.{p}": shape[:1] for p in NORM_PARTS})

    add("conv1", "bn1", (64, 3, 7, 7))
    for i, width in enumerate(WIDTHS):
        earlier, layer = WIDTHS[max(i - 1, 0)], f"layer{i + 1}"
        for block, step in ((0, 1), (0, 2), (1, 1), (1, 2)):
            shape = (width, earlier if (block, step) == (0, 1) else width, 3, 3)
            add(f"{layer}.{block}.conv{step}", f"{layer}.{block}.bn{step}", shape)
        if earlier != width:
            add(f"{layer}.0.downsample.0", f"{layer}.0.downsample.1", (width, earlier, 1, 1))
    return found


def classify(images: Array, w: dict[str, Array]) -> Array:
    from torch.nn import functional

    def convolve(x: Array, name: str, norm: str, stride: int = 1) -> Array:
        filters = w[f"{name}.weight"]
        y = functional.conv2d(x, filters, None, stride, filters.shape[-1] // 2)
        return functional.batch_norm(y, *(w[f"{norm}.{part}"] for part in NORM_PARTS))

    x = functional.max_pool2d(convolve(images, "conv1", "bn1", 2).relu_(), 3, 2, 1)
    for name in (f"layer{layer}.{block}" for layer in range(1, 5) for block in range(2)):
        halves = f"{name}.downsample.0.weight" in w
        y = convolve(x, f"{name}.conv1", f"{name}.bn1", 2 if halves else 1).relu_()
        if halves:
            x = convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", 2)
        x = convolve(y, f"{name}.conv2", f"{name}.bn2").add_(x).relu_()
    return functional.linear(x.mean((2, 3)), w["fc.weight"], w["fc.bias"])
