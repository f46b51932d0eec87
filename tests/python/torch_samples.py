"""Compares the translation of PyTorch's ops with PyTorch, on the samples of its own OpInfos."""

import functools
import sys
import types
import unittest
import warnings
from unittest import mock

import torch
from functorch.compile import aot_function
from torch.utils import _pytree

from stridewise._torch import backend
from stridewise._torch.rules.table import RULES

# Their results are not determined by their arguments.
UNDETERMINED = ("empty", "rand", "bernoulli", "uniform", "normal", "dropout", "multinomial")
TOLERANCES = {torch.float64: 1e-9, torch.float32: 1e-5, torch.float16: 2e-3, torch.bfloat16: 2e-2}
# The OpInfos whose names are not those of the table's ops that they reach.
COMPOSITES = """adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d batch_norm conv1d conv2d
    conv3d conv_transpose1d conv_transpose2d conv_transpose3d cross_entropy group_norm index_add
    interpolate layer_norm linear log_softmax matmul max_pool1d max_pool2d max_pool3d pad rms_norm
    softmax __getitem__""".split()  # noqa: SIM905
# Some samples, or their gradients, reach these. Any other fallback would hide a rule from the test.
LEFT_TO_PYTORCH = {
    "aten.embedding_renorm.default",
    "aten.masked_scatter_backward.default",
    *(f"aten.replication_pad{rank}d_backward.default" for rank in (1, 2, 3)),
    "aten.scatter.reduce",
    "aten.scatter.value_reduce",
    "aten.scatter_reduce.two",
    "aten.searchsorted.Scalar",
    "aten.searchsorted.Tensor",
    "aten.special_i1.default",
}


@functools.cache
def all_infos():
    # PyTorch derives its TestCase from that of expecttest, which the samples never use.
    sys.modules.setdefault("expecttest", types.SimpleNamespace(TestCase=unittest.TestCase))
    # The import would otherwise freeze PyTorch's flags for the rest of the process.
    with warnings.catch_warnings(), mock.patch("torch.backends.disable_global_flags"):
        warnings.simplefilter("ignore")
        from torch.testing._internal.common_methods_invocations import op_db
    return [info for info in op_db if not any(word in info.name for word in UNDETERMINED)]


def table_infos():
    names = {name.split(".")[1] for name in RULES if name.startswith("aten.")} | {*COMPOSITES}
    return [
        info
        for info in all_infos()
        if info.name.removeprefix("nn.functional.") in names and "partial" not in info.full_name
    ]


def samples_of(info, dtype, with_gradients):
    """Those whose results are determined, and which PyTorch itself can trace."""
    requires_grad = with_gradients and info.supports_autograd and dtype.is_floating_point

    def is_fit(sample):
        leaves = _pytree.tree_leaves(sample.args)
        has_mask = any(isinstance(x, torch.Tensor) and x.dtype == torch.bool for x in leaves)
        selects = has_mask and info.name in ("index_put", "__getitem__")
        may_tie = info.name == "topk" and sample.input.unique().numel() < sample.input.numel()
        return not (sample.kwargs.get("dropout_p") or selects or may_tie)

    return list(filter(is_fit, info.sample_inputs("cpu", dtype, requires_grad=requires_grad)))


def assert_agree(got, expected, tolerance=None):
    """The order of a sum is free, so a float's error is measured against the largest result."""
    got, expected = _pytree.tree_leaves(got), _pytree.tree_leaves(expected)
    for ours, theirs in zip(got, expected, strict=True):
        bounds = {}
        if isinstance(theirs, torch.Tensor) and theirs.dtype in TOLERANCES and theirs.numel():
            relative = tolerance or TOLERANCES[theirs.dtype]
            largest = theirs.detach().nan_to_num(0, 0, 0).abs().max().item()
            bounds = {"rtol": relative, "atol": relative * max(largest, 1)}
        torch.testing.assert_close(ours, theirs, equal_nan=True, **bounds)


def _with_gradients(function, tensors):
    """Its results, and the gradients of a weighted sum of them."""
    results = _pytree.tree_leaves(function(*tensors))
    varying = [x for x in results if isinstance(x, torch.Tensor) and x.requires_grad]
    if not varying:
        return results, []
    weights = [torch.linspace(-1, 2, x.numel()).to(x.dtype).view(x.shape) for x in varying]
    inputs = [x for x in tensors if x.requires_grad]
    return results, torch.autograd.grad(varying, inputs, weights, materialize_grads=True)


def compare(info, sample, device):
    leaves, structure = _pytree.tree_flatten((sample.input, sample.args, sample.kwargs))
    places = [i for i, leaf in enumerate(leaves) if isinstance(leaf, torch.Tensor)]

    def function(*tensors):
        given = dict(zip(places, tensors, strict=True))
        filled = [given.get(i, leaf) for i, leaf in enumerate(leaves)]
        first, args, kwargs = _pytree.tree_unflatten(filled, structure)
        return info.op(first, *args, **kwargs)

    def run(function):
        fresh = (leaves[i].detach().clone().requires_grad_(leaves[i].requires_grad) for i in places)
        return _with_gradients(function, list(fresh))

    compiler = functools.partial(backend.compile_graph, device)
    got = run(aot_function(function, compiler, decompositions=backend.cached_decompositions()))
    assert_agree(got, run(function))
