"""stridewise.random: its stream, its distributions against SciPy's, and its state when traced."""

import copy
import os
import pickle
import threading

import numpy as np
import pytest
import scipy.stats as st

import stridewise as sw
from stridewise.random import RandomState, default_rng
from test_random import SEED, block, integers, normal, uniform

COUNT = 20_000
LEVEL = 1e-4


def test_draws_follow_each_other_in_the_stream(device):
    rng = default_rng(SEED, device=device)
    assert rng.random(5, sw.float32).tolist() == uniform("float32", seed=SEED, count=5).tolist()
    expected = normal("float32", seed=SEED, offset=5, count=6).reshape(2, 3)
    assert rng.standard_normal((2, 3), sw.float32).tolist() == expected.tolist()
    assert rng.integers(-3, 99, 4).tolist() == integers(-3, 99, seed=SEED, offset=11, count=4)
    assert rng.state.tolist() == [SEED, 15]


def test_bounds_that_are_arrays_give_what_numbers_do():
    lows, highs = [-5, 0, -(2**63)], [7, 2**40, 2**63 - 1]
    drawn = default_rng(SEED).integers(lows, highs).tolist()
    for i, bounds in enumerate(zip(lows, highs, strict=True)):
        assert [drawn[i]] == integers(*bounds, seed=SEED, offset=i, count=1)
    small = default_rng(1).integers([-128], 128, 4000, dtype=sw.int8)
    assert set(small.tolist()) == set(range(-128, 128))


def test_small_poisson_counts_invert_the_elements_own_stream():
    high, low = block(SEED, np.arange(500, dtype=np.uint64))
    spares = [block(key, 3 << 32) for key in (high << 32 | low).tolist()]
    u = [((a << 32 | b) >> 11) / 2**53 for a, b in spares]
    assert default_rng(SEED).poisson(4.5, 500).tolist() == st.poisson(4.5).ppf(u).tolist()


def test_samplers_depend_on_seed_and_position_alone(cpu_or_gpu):
    def draws(device, count, offset):
        stream = {"seed": 5, "offset": offset, "device": device}
        return [
            sw.random_gamma(count, alpha=0.7, dtype=sw.float32, **stream).tolist(),
            sw.random_binomial(count, n=90, p=0.6, **stream).tolist(),
        ]

    assert draws(cpu_or_gpu, 200, 100) == [x[100:] for x in draws("local-sync", 300, 0)]


FITS = [
    ("uniform", (-1, 3), st.uniform(-1, 4)),
    ("normal", (1, 2), st.norm(1, 2)),
    ("exponential", (3,), st.expon(0, 3)),
    *[("gamma", (a, 2), st.gamma(a, 0, 2)) for a in (0.02, 0.9, 1, 7.5, 300)],
    ("gamma", (1e20,), st.norm(1e20, 1e10)),
    ("beta", (0.01, 3), st.beta(0.01, 3)),
    ("beta", (2, 0.5), st.beta(2, 0.5)),
    ("chisquare", (3,), st.chi2(3)),
    ("f", (3, 7), st.f(3, 7)),
    ("lognormal", (0, 0.5), st.lognorm(0.5)),
    ("laplace", (1, 2), st.laplace(1, 2)),
    ("logistic", (1, 2), st.logistic(1, 2)),
    ("gumbel", (1, 2), st.gumbel_r(1, 2)),
    ("weibull", (1.5,), st.weibull_min(1.5)),
    ("pareto", (3,), st.lomax(3)),
    ("power", (3,), st.powerlaw(3)),
    ("rayleigh", (2,), st.rayleigh(0, 2)),
    ("triangular", (1, 2, 5), st.triang(0.25, 1, 4)),
    ("standard_t", (2.5,), st.t(2.5)),
    ("standard_cauchy", (), st.cauchy()),
    ("geometric", (0.2,), st.geom(0.2)),
    ("negative_binomial", (3, 0.4), st.nbinom(3, 0.4)),
    *[("poisson", (mean,), st.poisson(mean)) for mean in (0.1, 9.9, 10, 47.3, 1e5)],
    ("poisson", (1e18,), st.norm(1e18, 1e9)),
    *[("binomial", x, st.binom(*x)) for x in ((7, 0.3), (20, 0.5), (500, 0.9), (10**12, 3e-12))],
    ("binomial", (2**62, 0.5), st.norm(2.0**61, 2.0**30)),
]


@pytest.mark.parametrize(("name", "parameters", "reference"), FITS)
def test_goodness_of_fit(name, parameters, reference):
    x = np.asarray(getattr(default_rng(3), name)(*parameters, size=COUNT))
    if hasattr(reference, "pmf"):  # Spreads each count evenly over its share of the unit interval.
        values, inverse = np.unique(x, return_inverse=True)
        jitter = np.random.default_rng(0).random(COUNT)
        u = reference.cdf(values)[inverse] - jitter * reference.pmf(values)[inverse]
    else:
        u = reference.cdf(x)
    edges = np.array([0, 0.001, 0.01, *np.linspace(0.05, 0.95, 19), 0.99, 0.999, 1])
    assert st.chisquare(np.histogram(u, edges)[0], np.diff(edges) * COUNT).pvalue > LEVEL


def test_huge_counts_keep_their_last_digits_and_edges_are_exact():
    rng = default_rng(4)
    assert set((rng.poisson(1e18, 200) % 4).tolist()) == {0, 1, 2, 3}
    assert rng.binomial([2**62 + 1, 5, 0], [1, 0, 0.5]).tolist() == [2**62 + 1, 0, 0]
    assert rng.poisson(0) == rng.gamma(0) == rng.weibull(0) == 0
    assert rng.geometric(1) == 1


def test_vectors():
    rng, p = default_rng(5), np.array([0.1, 0, 0.4, 0.2, 0.3])
    counts = np.asarray(rng.multinomial(30, p, 2000))
    assert (counts.sum(axis=1) == 30).all()
    assert not counts[:, 1].any()
    assert st.chisquare(counts.sum(axis=0)[p > 0], 60_000 * p[p > 0]).pvalue > LEVEL
    assert rng.multinomial([[3], [9]], [[1, 0], [0, 1]]).tolist() == [
        [[3, 0], [0, 3]],
        [[9, 0], [0, 9]],
    ]
    assert rng.multinomial(5.0, [0, 1]).tolist() == [0, 5]
    shares = np.asarray(rng.dirichlet([0.5, 2, 3], 2000))
    assert st.kstest(shares[:, 0], st.beta(0.5, 5).cdf).pvalue > LEVEL
    assert np.allclose(np.asarray(rng.dirichlet([1e-5, 1e-5], 50)).sum(axis=1), 1)


def test_choice():
    rng, p = default_rng(6), np.array([0, 0.2, 0, 0.5, 0.3, 0])
    counts = np.bincount(np.asarray(rng.choice(6, COUNT, p=p)), minlength=6)
    assert st.chisquare(counts[p > 0], COUNT * p[p > 0]).pvalue > LEVEL
    assert sorted(rng.choice(6, 3, replace=False, p=p).tolist()) == [1, 3, 4]
    first = sw.fuse(lambda: rng.choice(2, 2, replace=False, p=[0.8, 0.2])[0])
    assert st.binomtest(sum(first().item() for _ in range(300)), 300, 0.2).pvalue > LEVEL
    for count in (500, 10_000, 10**15):
        sample = rng.choice(count, 500, replace=False).tolist()
        assert len(set(sample)) == 500
        assert st.kstest(np.array(sample) / count, "uniform").pvalue > LEVEL
    table = sw.arange(12).reshape(3, 4)
    assert rng.choice(table, (5, 2), axis=1).shape == (3, 5, 2)
    assert rng.choice(table).tolist() in table.tolist()
    assert rng.choice(0, 0).shape == (0,)


def test_orders():
    rng = default_rng(7)
    rows = np.asarray(rng.permuted(sw.tile(sw.arange(3), (3000, 1)), axis=1))
    counts = np.unique(rows, axis=0, return_counts=True)[1]
    assert len(counts) == 6
    assert st.chisquare(counts).pvalue > LEVEL
    order = default_rng(8).permutation(20).tolist()
    assert sorted(order) == list(range(20)) != order
    for x in (sw.arange(20), np.arange(20), list(range(20))):
        default_rng(8).shuffle(x)
        assert [int(item) for item in x] == order
    assert default_rng(8).permutation(sw.arange(20)[None], axis=1).tolist() == [order]


def test_shapes_and_scalars():
    rng = default_rng([1, 2**70])
    assert rng.normal([[0], [1]], [1, 2, 3]).shape == (2, 3)
    assert rng.gamma(2, [1, 2], (5, 2)).shape == (5, 2)
    assert rng.poisson(3, (0, 2)).shape == (0, 2)
    assert rng.integers(5, 5, size=0).shape == (0,)
    first = second = rng.random()
    second += 1  # Which leaves a scalar as it was.
    assert first.shape == ()
    assert first < 1 <= second
    assert set(rng.integers(2, size=50, dtype=bool).tolist()) == {False, True}
    out = sw.zeros(3)
    assert rng.random(out=out) is out
    assert sw.all(out > 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rng: rng.normal(0, -1), "scale must not"),
        (lambda rng: rng.normal(0, [1, -1]), "scale must not be negative"),
        (lambda rng: rng.exponential([[1], [2]], 3), "broadcast"),
        (lambda rng: rng.poisson(1e19), "must fit int64"),
        (lambda rng: rng.binomial(3, [0.5, np.nan]), "p must be from 0 to 1"),
        (lambda rng: rng.integers([1, 5], 5), "no integers"),
        (lambda rng: rng.integers([300], dtype=sw.uint8), "does not fit uint8"),
        (lambda rng: rng.random(-1), "negative extent"),
        (lambda rng: rng.choice(3, 4, replace=False), "cannot take more"),
        (lambda rng: rng.choice(2, p=[0.5, 0.6]), "add up to 1"),
        (lambda rng: rng.multinomial(2, [0.7, 0.7, 0]), "more than 1"),
        (lambda rng: rng.normal(sw.zeros(2, device="local-sync")), "device='local-sync"),
        (lambda _: default_rng(-1), "cannot be negative"),
    ],
)
def test_bad_parameters(call, message):
    for function in (call, sw.fuse(call)):
        with pytest.raises(ValueError, match=message):
            function(default_rng(0, device="local-task"))


def walk(rng, x):
    x = x + rng.random(x.shape) - rng.random(x.shape)
    rng.random(3)  # Unused, yet it advances.
    return sw.fori_loop(0, 3, lambda _, y: y + rng.integers(100, size=x.shape), x)


def test_a_fused_function_advances_any_generator(cpu_or_gpu):
    fused, x = sw.fuse(walk), sw.zeros(5, device=cpu_or_gpu)
    for seed in (1, 2):
        ours, plain = (default_rng(seed, device=cpu_or_gpu) for _ in range(2))
        for _ in range(2):
            assert fused(ours, x).tolist() == walk(plain, x).tolist()
    assert fused.cache_info() == (1, 1, None)


def test_a_saved_program_advances_at_named_sizes(tmp_path):
    def body(rng, x):
        n = x.shape[0]
        return (
            walk(rng, rng.permutation(x))
            + rng.poisson(x + 1)
            + rng.choice(x, n)
            + rng.choice(n, 1, False)
        )

    rng, plain = default_rng(9), default_rng(9)
    program = sw.export(lambda x: body(rng, x), sw.Spec(("n",), sw.float64))
    for n in (4, 2000, 4):
        x = sw.arange(float(n))
        assert program(x).tolist() == body(plain, x).tolist()
        sw.save(tmp_path / "walk.stridewise", program)
        program = sw.load(tmp_path / "walk.stridewise")


def test_generators_made_within_a_fused_function():
    seeded = sw.fuse(lambda seed: default_rng(seed).random(3))
    for seed in (4, 4, sw.asarray(4)):
        assert seeded(seed).tolist() == default_rng(4).random(3).tolist()
    unseeded = sw.fuse(lambda: default_rng().random())
    assert unseeded().item() != unseeded().item()
    make = sw.fuse(lambda seed: default_rng(seed))
    assert make(4).random(3).tolist() == make(4).random(3).tolist() == seeded(4).tolist()


def test_the_legacy_functions_share_one_state(monkeypatch):
    monkeypatch.setattr(sw.random._default._stream, "_state", None)
    fused = sw.fuse(lambda: sw.random.rand(2))
    assert fused().tolist() != fused().tolist()
    sw.random.seed(11)
    twin = RandomState(11)
    assert fused().tolist() == twin.random_sample(2).tolist()
    state = sw.random.get_state()
    assert sw.random.randint(9, size=4).tolist() == twin.randint(0, 9, 4).tolist()
    sw.random.set_state(state)
    assert (
        sw.random.randn(2, 1).tolist()
        == normal("float64", seed=11, offset=2, count=2)[:, None].tolist()
    )
    assert fused.cache_info().traces == 1


def test_kernels_draw_at_reserved_positions(cpu_or_gpu):
    @sw.kernel
    def fill(key, first, out):
        i = sw.global_id(0)
        out[0, i] = sw.draw_uniform(key, first + i)
        out[1, i] = sw.draw_normal(key, first + i)
        out[2, i] = sw.float32(sw.draw_bits(key, first + i) >> 8) / 2**24

    rng, out = default_rng(SEED, device=cpu_or_gpu), sw.zeros((3, 9), sw.float32, device=cpu_or_gpu)
    for offset in (0, 9):
        fill(*rng.reserve(9), out, grid=9)
        stream = {"seed": SEED, "offset": offset, "count": 9}
        assert out.tolist() == [f("float32", **stream).tolist() for f in (uniform, normal, uniform)]


def test_copies_go_on_alike_and_children_do_not():
    rng = default_rng(12)
    rng.random(3)
    assert b"random._" not in pickle.dumps(rng)
    copies = [pickle.loads(pickle.dumps(rng)), copy.deepcopy(rng), rng]
    assert len({each.random().item() for each in copies}) == 1
    assert len({each.random().item() for each in [*rng.spawn(2), *rng.spawn(2), rng]}) == 5


def test_threads_get_each_number_once():
    rng, drawn = default_rng(13), []
    fused = sw.fuse(lambda: rng.random(5000))
    drawn.append(fused())
    threads = [
        threading.Thread(target=lambda f=f: drawn.extend([f() for _ in range(10)]))
        for f in (fused, fused, lambda: rng.random(5000))
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    expected = uniform("float64", seed=13, count=31 * 5000)
    assert np.array_equal(np.sort(np.asarray(sw.concat(drawn))), np.sort(expected))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_forked_children_do_not_repeat_numbers():
    rng = default_rng(14, device="local-sync")
    reading, writing = os.pipe()
    drawn = set()
    for _ in range(2):
        if (child := os.fork()) == 0:
            try:
                os.write(writing, rng.random().tobytes())
            finally:
                os._exit(0)
        os.waitpid(child, 0)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        drawn = set(np.frombuffer(pipe.read()).tolist())
    assert len(drawn | {rng.random().item()}) == 3
