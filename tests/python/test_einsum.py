"""einsum and its contraction paths. differential/einstein.py has NumPy's signatures."""

import itertools
import math

import numpy as np
import pytest

import stridewise as sw
from support import assert_same, pick, scatter, upload

LABELS = "abcdeF"


def random_words(rng, count):
    words = ["".join(rng.choice(list(LABELS), rng.integers(4))) for _ in range(count)]
    used = sorted(set("".join(words)))
    return words, "".join(rng.permutation(used)[: rng.integers(len(used) + 1)])


@pytest.mark.drivers("local-task")
def test_random_subscripts_and_layouts(device, rng, scale):
    for _ in range(150 * scale):
        words, output = random_words(rng, pick(rng, [1, 2, 2, 2, 3, 4, 12]))
        extents = {label: pick(rng, [1, 2, 3, 5]) for label in LABELS}
        dtype = pick(rng, ["bool", "int8", "int64", "float64", "complex128"])
        twins = []
        for word in words:
            own = {label: 1 if rng.random() < 0.1 else n for label, n in extents.items()}
            values = rng.integers(-2, 3, [own[label] for label in word]).astype(dtype)
            twins.append(scatter(rng, np.asarray(values), device))
        subscripts = f"{','.join(words)}->{output}"
        expected = np.einsum(subscripts, *(twin.host for twin in twins))
        actual = sw.einsum(subscripts, *(twin.array for twin in twins))
        assert_same(actual, expected, subscripts, signed_zeros=False)


def test_a_tensor_product_of_several_tiles(cpu_or_gpu, rng):
    a, b = (
        rng.integers(-3, 4, shape).astype("float32") for shape in [(9, 3, 7, 20), (7, 33, 3, 9)]
    )
    actual = sw.einsum("ibjm,jnbi->nbm", upload(a, cpu_or_gpu), upload(b, cpu_or_gpu))
    assert_same(actual, np.einsum("ibjm,jnbi->nbm", a, b), signed_zeros=False)


def cost_of(path, words, output, extents):
    """The multiplications and stores of the steps."""
    terms = [{c for c in word if c in output or sum(c in w for w in words) > 1} for word in words]
    cost = 0
    for i, j in path:
        labels = terms.pop(j) | terms.pop(i)
        terms.append(labels & set(output).union(*terms))
        cost += sum(math.prod(extents[c] for c in each) for each in (labels, terms[-1]))
    return cost


def test_no_path_is_cheaper(rng):
    for _ in range(20):
        words, output = random_words(rng, 5)
        extents = {label: int(rng.integers(2, 40)) for label in LABELS}
        operands = [np.broadcast_to(0.0, [extents[c] for c in word]) for word in words]
        _, *path = sw.einsum_path(f"{','.join(words)}->{output}", *operands)[0]
        steps = (itertools.combinations(range(n), 2) for n in (5, 4, 3, 2))
        least = min(cost_of(each, words, output, extents) for each in itertools.product(*steps))
        assert cost_of(path, words, output, extents) == least


@pytest.mark.drivers("local-task")
def test_a_long_chain_in_any_order_needs_no_outer_product(device, rng):
    matrices = [np.eye(30)[rng.permutation(30)] for _ in range(51)]
    arguments = [
        each for i in rng.permutation(51) for each in (upload(matrices[i], device), [i, i + 1])
    ]
    assert_same(sw.einsum(*arguments), np.linalg.multi_dot(matrices))


@pytest.mark.drivers("local-task")
def test_the_most_operands(device):
    x = sw.asarray([1, -1, 0], device=device)
    assert sw.einsum(",".join("i" * 1024), *[x] * 1024).item() == 2
    with pytest.raises(ValueError, match="at most 1024 operands"):
        sw.einsum(",".join("i" * 1025), *[x] * 1025)


@pytest.mark.drivers("local-task")
def test_halves_are_rounded_once(device):
    x = sw.full((300, 300), 300, sw.float16, device=device)
    small = sw.full(300, 2.0**-20, sw.float16, device=device)
    total = sw.einsum("ij,jk,k->i", x, x, small, path=[(0, 1), (0, 1)])
    assert_same(total, np.full(300, 300.0**4 * 2.0**-20, "float16"))


@pytest.mark.parametrize("wrap", [lambda f: f, sw.fuse], ids=["eager", "fused"])
def test_a_diagonal_can_be_written_to_but_a_sum_of_one_is_a_copy(cpu, wrap):
    def write(x):
        sw.einsum("ii->i", x)[...] = 1
        sw.einsum("ij->j", x[:1])[...] = 7

    x = sw.zeros((3, 3), device=cpu)
    wrap(write)(x)
    assert_same(x, np.eye(3))


@pytest.mark.parametrize(
    ("subscripts", "path", "words"),
    [
        ("ij,jk", None, "lengths 3 and 2 of the label 'j'"),
        ("ii,jk", None, "'i' is repeated for the lengths 2 and 3"),
        ("ij,k", None, r"'k' do not fit an operand of shape \(2, 3\)"),
        ("ij,ij->x", None, "'x', which no operand has"),
        ("ij,ij", [(0, 2)], r"2 operands that are left, not \(2, 0\)"),
        ("ij,ij", [(1, 1)], "different ones"),
        ("ij,ij", [(0,)], "leave one operand, not 2"),
    ],
)
def test_errors(subscripts, path, words):
    x = sw.ones((2, 3), device="local-sync")
    with pytest.raises(ValueError, match=words):
        sw.einsum(subscripts, x, x, path=path)


@pytest.mark.drivers("local-task")
def test_one_program_serves_all_sizes(device, rng):
    def forms(xp, x, m):
        return xp.einsum("bi,ij,bj->b", x, m, x), xp.einsum("bi,ii->i", x, m, optimize=True)

    specs = sw.Spec(("b", "n"), sw.int64), sw.Spec(("n", "n"), sw.int64)
    program = sw.export(lambda x, m: forms(sw, x, m), *specs, device=device)
    for b, n in (1, 1), (1, 9), (40, 3):
        x, m = rng.integers(9, size=(b, n)), rng.integers(9, size=(n, n))
        for pair in zip(
            program(upload(x, device), upload(m, device)), forms(np, x, m), strict=True
        ):
            assert_same(*pair)
