"""`torch.compile` and `from_torch`. All expected values are those of eager PyTorch."""

import copy
import logging
import math

import numpy as np
import pytest
import safetensors.torch
import torch
from torch import nn
from torch.export import Dim, export
from torch.multiprocessing.reductions import StorageWeakRef
from torch.nn import functional
from torch.utils import _pytree
from torch.utils.checkpoint import checkpoint

import stridewise as sw
import torch_models
import torch_samples
from stridewise._torch import FALLBACKS, segment, transfer
from support import run_python
from torch_samples import assert_agree


@pytest.fixture(autouse=True)
def fresh_pytorch(rng, monkeypatch):
    # pytest gives a handler to a logger that does not propagate, and PyTorch then logs each graph.
    monkeypatch.setattr(logging.getLogger("torch.__trace"), "propagate", True)
    torch.compiler.reset()
    FALLBACKS.clear()
    torch.manual_seed(rng.integers(2**32))
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # Its idle threads would spin.
    yield
    torch.set_num_threads(threads)


def compiled(function, device="local-task", **options):
    return torch.compile(
        function, backend="stridewise", options={"device": device}, fullgraph=True, **options
    )


def tensors_of(results):
    def convert(x):
        return torch.from_dlpack(x.to_device("local-task")) if isinstance(x, sw.Array) else x

    return [*map(convert, _pytree.tree_leaves(results))]


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *args):
        return self.function(*args)


def program_of(function, *args, shapes=None):
    return sw.from_torch(export(Function(function), args, dynamic_shapes=shapes and (shapes,)))


def test_importing_us_does_not_import_pytorch():
    source = "import sys, stridewise as sw; print(sw.torch_fallbacks(), 'torch' in sys.modules)"
    assert run_python(source) == "{} False\n"


# A scale of 40 takes a sample of each op in each dtype.
@pytest.mark.drivers("local-task", "vulkan")
@pytest.mark.parametrize("dtype", ["float64", "float32", "bfloat16", "int32", "bool"])
def test_the_table_on_pytorchs_samples(dtype, device, rng, scale):
    """Gradients are compared in float64, since some samples are badly conditioned."""
    dtype = getattr(torch, dtype)
    infos = [x for x in torch_samples.table_infos() if dtype in x.supported_dtypes("cpu")]
    count = scale * (6 if device.name.startswith("local-") else 1)
    for position in rng.permutation(len(infos))[:count]:
        info = infos[position]
        samples = torch_samples.samples_of(info, dtype, with_gradients=dtype == torch.float64)
        for chosen in rng.permutation(len(samples))[:1]:
            print(info.full_name, samples[chosen].summary())
            torch_samples.compare(info, samples[chosen], device)
    assert sw.torch_fallbacks().keys() <= torch_samples.LEFT_TO_PYTORCH


@pytest.mark.parametrize(
    ("family", "driver_name"),
    [("encoder", "local-task"), ("vision_transformer", "vulkan"), ("speech", "local-task")],
)
def test_compiled_models(family, driver_name, rng):
    model, draw, _ = getattr(torch_models, family)(rng)
    inputs = draw(2, 7)
    with torch.no_grad():
        assert_agree(compiled(model.eval(), driver_name)(**inputs), model(**inputs))
    assert not sw.torch_fallbacks()


@pytest.mark.parametrize("family", ["decoder", "convolutional"])
def test_saved_models_run_at_other_sizes(family, rng, tmp_path):
    model, draw, shapes = getattr(torch_models, family)(rng)
    example = draw(3, 7)
    shapes = dict(zip(example, shapes, strict=True))
    program = sw.from_torch(export(model.eval(), (), example, dynamic_shapes=shapes))
    assert [spec.shape[0] for spec in program.parameters.values()] == ["batch"] * len(example)
    sw.save(tmp_path / "model.stridewise", program)
    for device, sizes in [("local-task", (1, 1)), ("local-task", (5, 32)), ("vulkan", (2, 9))]:
        inputs = draw(*sizes)
        results = sw.load(tmp_path / "model.stridewise", device=device)(**inputs)
        assert_agree(tensors_of(results["logits"]), model(**inputs).logits)


def test_weights_saved_beside_a_program_give_its_tensors_their_names(tmp_path):
    model, x, path = nn.Linear(3, 2), torch.randn(4, 3), tmp_path / "model.stridewise"
    program = sw.from_torch(export(model, (x,)))
    sw.save(path, {"forward": program, **model.state_dict()})
    torch.testing.assert_close(safetensors.torch.load_file(path), model.state_dict())
    assert_agree(tensors_of(sw.load(path)["forward"](x)), model(x))


class Hybrid(nn.Module):
    def __init__(self):
        super().__init__()
        convolution = nn.Conv2d(4, 8, 3, stride=2, padding=1, groups=2)
        self.stem = nn.Sequential(convolution, nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2))
        self.mix = nn.Linear(8, 16)

    def forward(self, images, labels):
        x = self.mix(self.stem(images).flatten(2).mT).unflatten(2, (4, 4)).transpose(1, 2)
        q, k, v = x[:, :2], x[:, 2:3], x[:, 3:]
        y = functional.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
        return functional.cross_entropy(y.mean(2).flatten(1), labels)


def test_training(cpu_or_gpu):
    """The steps go through `.data`, so a device must notice them without a version counter."""
    theirs = Hybrid()
    ours = copy.deepcopy(theirs)
    runs = [(theirs, theirs), (ours, compiled(ours, cpu_or_gpu))]
    for _ in range(3):
        batch = torch.randn(3, 4, 12, 10), torch.randint(8, (3,))
        for model, call in runs:
            model.zero_grad()
            call(*batch).backward()
            for weight in model.parameters():
                weight.data -= 0.5 * weight.grad
        assert_agree(*([x.grad for x in model.parameters()] for model in (ours, theirs)))
        assert_agree(ours.state_dict(), theirs.state_dict())
    assert not sw.torch_fallbacks()


def test_results_have_pytorchs_strides_and_aliases(cpu_or_gpu):
    def function(x, counts):
        y = x * 2
        counts[1:] += 1
        turned = x.permute(0, 2, 3, 1)
        return y, y[1:, :, 2], y.clone(), turned.contiguous(), turned.half(), x[1], x.sum() > 0

    x = torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last)
    counts = torch.zeros(2, 3, dtype=torch.int32)
    got, expected = compiled(function, cpu_or_gpu)(x, counts[0]), function(x, counts[1])
    assert [y.stride() for y in got] == [y.stride() for y in expected]
    for results in (got, expected):
        results[0].add_(1)
    x[1] = 7
    assert_agree((got, counts[0]), (expected, counts[1]))


def test_the_cpu_copies_no_tensor():
    x, device = torch.ones(1 << 18), sw.Device("local-task")
    function = compiled(lambda x: x + 1)
    function(x)
    before = device.properties["allocated_bytes"]
    y = function(x)
    assert x.nbytes <= device.properties["allocated_bytes"] - before < 2 * x.nbytes
    assert not y.untyped_storage().resizable()  # PyTorch has not allocated it.


def test_a_kept_array_follows_its_tensor_and_does_not_keep_it_alive():
    share, weight = transfer.RepeatedInput(sw.Device("local-task")), torch.randn(4, 4)
    for change in (weight.neg_, weight.t_, lambda: weight.set_(torch.randn(4, 4))):
        change()
        assert [share(weight).tolist() for _ in range(3)] == [weight.tolist()] * 3
        assert share(weight) is share(weight)
    memory = StorageWeakRef(weight.untyped_storage())
    weight.data = torch.randn(4, 4)
    assert memory.expired()


def test_a_lazily_conjugated_gradient(cpu_or_gpu):
    x, gradient = torch.ones(3, dtype=torch.cfloat, requires_grad=True), torch.full((3,), 1 + 1j)
    double = compiled(lambda x: x * 2, cpu_or_gpu)
    for given in (gradient, gradient, gradient.conj(), gradient.conj(), gradient):
        assert_agree(torch.autograd.grad(double(x), x, given), torch.autograd.grad(x * 2, x, given))


def test_weights_move_only_when_they_have_changed(monkeypatch, tmp_path):
    moved = []

    def from_dlpack(tensor, **options):
        moved.append(tuple(tensor.shape))
        return sw.from_dlpack(tensor, **options)

    def moves():
        moved.clear()
        x = torch.randn(2, 3)
        assert_agree(function(x), model(x))
        return set(moved) - {(2, 3)}

    monkeypatch.setattr(transfer, "from_dlpack", from_dlpack)
    model, path = nn.Linear(3, 4).requires_grad_(False), tmp_path / "weights.safetensors"
    safetensors.torch.save_file(model.state_dict(), path)
    model.load_state_dict(safetensors.torch.load_file(path), assign=True)
    function = compiled(model, "vulkan")
    assert moves() == {(4, 3), (4,)}
    assert moves() == set()
    model.weight.data[1, 2] = 5  # No version counter sees this.
    assert moves() == {(4, 3)}
    shared = model.bias.numpy()
    for value in (1, 2):
        shared[0] = value
        assert moves() == {(4,)}


def test_a_mapped_argument_stays_shared_with_numpy(tmp_path):
    np.save(tmp_path / "a.npy", np.zeros(4, np.float32))
    mapped = np.load(tmp_path / "a.npy", mmap_mode="c")
    compiled(lambda x: x.add_(1), "vulkan")(torch.from_numpy(mapped))
    assert mapped.tolist() == [1] * 4


def test_a_programs_write_to_a_buffer_reaches_other_devices():
    class Counter(nn.Module):
        def __init__(self):
            super().__init__()
            self.total = nn.Buffer(torch.zeros(2))

        def forward(self, x):
            return self.total.add_(x) * 1

    counter = Counter()
    count = sw.from_torch(export(counter, (torch.ones(2),)), device="local-task")
    read = compiled(lambda: counter.total * 1, "vulkan")
    before = read()
    count(torch.ones(2))
    assert_agree(read(), before + 1)


def test_offsets_count_from_the_start_of_the_memory():
    def of_input(x):
        return x.as_strided((2,), (1,), 1) + 1

    def of_result(x):
        return (x * 9)[2:].as_strided((2,), (1,), 3) + 0

    memory = torch.arange(12.0)
    for function, arguments in ((of_input, memory.split(6)), (of_result, [memory])):
        ours = compiled(function)
        for x in arguments:
            assert_agree(ours(x), function(x))


def test_one_program_serves_dynamic_shapes(monkeypatch):
    def function(x, n):
        return x.flatten().cumsum(0)[n:] / x.shape[1], x.t() * n, x.shape[0] * 2

    monkeypatch.setattr(segment.Segment, "_specialise", lambda *_: pytest.fail("traced again"))
    ours = compiled(function, dynamic=True)
    for shape, n in [((3, 4), 2), ((5, 9), 7), ((20, 2), 3)]:
        x = torch.randn(shape)
        assert_agree(ours(x, n), function(x, n))


def test_sizes_that_need_programs_of_their_own():
    def function(x):
        y = functional.interpolate(x, scale_factor=1.5, mode="linear")
        return torch.lgamma(y.flatten()).exp()

    ours = compiled(function, dynamic=True)
    for shape in [(2, 3, 5), (3, 2, 8)]:
        x = torch.rand(shape) + 1
        assert_agree(ours(x), function(x))


def test_an_op_that_we_lack():
    def function(x):
        y = x.exp()
        return y + 1, torch.lgamma(y.t()) * y.t(), torch.special.zeta(y, 2)

    x = torch.rand(3, 4) + 0.5
    assert_agree(compiled(function)(x), function(x))
    assert [*sw.torch_fallbacks()] == ["aten.lgamma.default", "aten.special_zeta.other_scalar"]
    with pytest.raises(NotImplementedError, match=r"(?s)aten\.lgamma.*aten\.special_zeta"):
        program_of(function, x)
    torch.compiler.reset()
    assert not sw.torch_fallbacks()


def test_shapes_that_depend_on_values():
    def function(x):
        return x[x > 0].exp().sum() + x

    x = torch.randn(9)
    assert_agree(compiled(function)(x), function(x))
    assert "depends on" in sw.torch_fallbacks()["aten.exp.default"]


def test_recomputed_dropout_drops_the_same_elements():
    def function(x):
        return checkpoint(functional.dropout, x, use_reentrant=False)

    x = torch.ones(99, requires_grad=True)
    y = compiled(function)(x)
    assert_agree(torch.autograd.grad(y.sum(), x), y)


def test_random_ops():
    def function(x):
        shape, like = x.shape, x.detach()
        uniform = torch.rand_like(x), torch.rand(shape), like.clone().uniform_(2, 3)
        normal = torch.randn_like(x), like.clone().normal_(1, 2)
        whole = torch.randint(-2, 2, shape), (like / 5).bernoulli(), torch.randperm(len(x)) % 3
        return functional.dropout(x, 0.25), *uniform, *normal, *whole

    x, ours = torch.ones(10_000, requires_grad=True), compiled(function)
    torch.manual_seed(1)
    first, second = ours(x), ours(x)
    torch.manual_seed(1)
    assert_agree(ours(x), first)
    assert_agree(torch.autograd.grad(first[0].sum(), x), first[0])
    draws = torch.stack([*first, *second]).detach()
    assert (torch.corrcoef(draws) - torch.eye(len(draws))).abs().max() < 0.05
    for got, expected in zip(first, function(x), strict=True):
        spread, mean = torch.std_mean(expected.float())
        assert got.dtype == expected.dtype
        assert abs(got.float().mean() - mean) < 0.07 * spread > abs(got.float().std() - spread)
    assert not sw.torch_fallbacks()


class Stateful(nn.Module):
    def __init__(self):
        super().__init__()
        self.total = nn.Buffer(torch.zeros(3))

    def forward(self, x, *, shift):
        before = self.total.clone()
        self.total += x.sum(0)
        x.mul_(2)
        step = torch.cond(x.sum() > 0, lambda x: x + shift["by"], lambda x: x.cos(), (x,))
        step = torch.while_loop(lambda x: x.norm() < 50, lambda x: (x * 3,), (step,))[0]
        return {"before": before, "step": step, "noise": torch.rand(9)}


@pytest.mark.drivers("vulkan")
@pytest.mark.filterwarnings("ignore:You are calling torch.compile", "ignore::FutureWarning")
def test_a_program_keeps_its_state_and_writes_to_its_arguments(device):
    shift = {"by": torch.randn(3)}
    exported = export(Stateful(), (torch.ones(2, 3),), {"shift": shift})
    theirs = copy.deepcopy(exported.module())
    program, noises = sw.from_torch(exported, device=device), set()
    for sign in (1, -1, 1):
        x = sign * torch.rand(2, 3)
        array = sw.asarray(x, device=device)
        got = program(array, shift=shift)
        expected = theirs(x, shift=shift)
        noises.add(tuple(got.pop("noise").tolist()))
        assert_agree(tensors_of((got, array)), (expected["before"], expected["step"], x))
    assert len(noises) == 3


def test_a_program_refuses_what_pytorch_has_ruled_out():
    def function(x, y, factor):
        return (x.repeat(2) + y[1:]) * factor if x.shape[0] > 3 else -x

    n = Dim("n", min=4, max=100)
    program = program_of(
        function, torch.ones(5), torch.ones(11), 0.5, shapes=({0: n}, {0: 2 * n + 1}, None)
    )
    x, y = torch.randn(8), torch.randn(17)
    assert_agree(tensors_of(program(x, y, 0.5)), function(x, y, 0.5))
    for arguments, message in [
        ((x[:3], y[:7], 0.5), "exported for n >= 4"),
        ((x, y[:16], 0.5), r"must be 2\*n \+ 1"),
        ((x, y, 0.25), "fixed at 0.5"),
    ]:
        with pytest.raises(ValueError, match=message):
            program(*arguments)


def test_special_values():
    def function(x, table, index):
        blocked = x.new_full((1, 3), -math.inf)
        heads = table[None, None]
        attended = functional.scaled_dot_product_attention(heads, heads, heads, blocked)
        pooled = functional.max_pool1d(x[None], 2, 1, 1, return_indices=True)
        return x.sign(), x.relu(), x**0.5, x.fmod(2), pooled, attended, table.index_select(0, index)

    x = torch.tensor([-math.inf, -math.inf, -3, -0.0, math.nan, 5, math.inf])
    inputs = x, torch.randn(3, 2), torch.tensor([2, 0])
    program = program_of(function, *inputs)
    assert_agree(tensors_of(program(*inputs)), function(*inputs))
    with pytest.raises(IndexError):
        program(*inputs[:2], np.array([0, -1]))


def test_integers_wrap_around():
    def function(x, pixels, hashes):
        casts = x.to(torch.uint8), x.to(torch.int8), x.to(torch.int16), x.to(torch.uint32)
        return casts, pixels > -1, pixels == 256, (hashes * 2654435761) & 0xFFFFFFFF

    pixels, hashes = torch.tensor([0, 200]).byte(), torch.tensor([7, -9]).int()
    inputs = torch.tensor([-3.0, 256, 300.5, 40000]), pixels, hashes
    assert_agree(compiled(function, torch.device("cpu"))(*inputs), function(*inputs))
    assert not sw.torch_fallbacks()


def test_a_window_with_nans_gives_the_last():
    x = torch.tensor([[[1, math.nan, math.nan, 5, 2, 2, 1, 0]]])
    pool = nn.MaxPool1d(4, return_indices=True)
    assert_agree(compiled(pool)(x), pool(x))


def test_a_layer_refuses_integers_as_pytorch_does():
    with torch.no_grad(), pytest.raises(RuntimeError, match="same dtype"):
        compiled(nn.Linear(2, 1))(torch.tensor([[100, 200]]))


def test_a_squeezed_axis_that_varies_must_not_be_one():
    program = program_of(torch.squeeze, torch.ones(4, 1), shapes=({0: Dim("batch")},))
    assert program(torch.ones(3, 1)).shape == (3,)
    with pytest.raises(ValueError, match="squeeze was exported for an axis 0"):
        program(torch.ones(1, 1))
    half = compiled(lambda x: x[: len(x) // 2].squeeze(0) + 1, dynamic=True)
    assert [half(torch.ones(n, 4)).shape for n in (3, 6)] == [(4,), (3, 4)]


ATTENTION_KERNELS = {
    "flash_attention_for_cpu": lambda op, q, k, v, mask: op(q, k, v, attn_mask=mask, scale=0.3),
    "efficient_attention": lambda op, q, k, v, mask: op(q, k, v, mask, True, scale=0.3),
    "cudnn_attention": lambda op, q, k, v, mask: op(q, k, v, mask, True, scale=0.3),
    "flash_attention": lambda op, q, k, v, mask: op(q, k, v, 0.0, True, scale=0.3),
}


@pytest.mark.parametrize("kernel", ATTENTION_KERNELS)
def test_each_attention_kernel_and_its_gradients(kernel):
    """PyTorch only traces the kernels, so those for CUDA need no GPU here."""
    op = getattr(torch.ops.aten, f"_scaled_dot_product_{kernel}")
    q, k, v = (torch.randn(2, 5, 4, 8).transpose(1, 2).requires_grad_() for _ in range(3))
    mask = torch.randn(2, 4, 5, 5, requires_grad=kernel == "efficient_attention")
    inputs = [x for x in (q, k, v, mask) if x.requires_grad]
    masking = {"is_causal": True} if kernel == "flash_attention" else {"attn_mask": mask}
    expected = functional.scaled_dot_product_attention(q, k, v, scale=0.3, **masking)
    got = compiled(lambda *args: ATTENTION_KERNELS[kernel](op, *args)[0])(q, k, v, mask)
    gradients = [torch.autograd.grad(y.square().sum(), inputs) for y in (got, expected)]
    assert_agree([got, *gradients[0]], [expected, *gradients[1]])
    assert not sw.torch_fallbacks()


def test_attention_of_grouped_heads_with_a_query_that_sees_no_key():
    def function(q, k, mask):
        return functional.scaled_dot_product_attention(q, k, k, mask, enable_gqa=True)

    inputs = torch.randn(2, 4, 3, 8), torch.randn(2, 2, 5, 8), torch.randn(3, 5)
    inputs[2][1] = -math.inf
    assert_agree(compiled(function)(*inputs), function(*inputs))


def test_an_attention_kernel_whose_sums_are_used_stays_with_pytorch():
    attend, q = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu, torch.randn(1, 2, 3, 8)
    assert_agree(compiled(lambda q: attend(q, q, q))(q), attend(q, q, q))
    assert [*sw.torch_fallbacks().values()] == ["more than its first result is used"]


def test_bad_arguments():
    with pytest.raises(TypeError, match="torch.export.export, not a Linear"):
        sw.from_torch(nn.Linear(1, 1))
    with pytest.raises(RuntimeError, match="the only option is 'device', not 'devcie'"):
        torch.compile(lambda x: -x, backend="stridewise", options={"devcie": 0})(torch.ones(1))
