"""Programs in .stridewise files: what travels, what is shared, and what is refused."""

import copy
import io
import itertools
import json
import re

import numpy as np
import pytest
import safetensors.numpy

import stridewise as sw
from program_file_support import PAYLOAD, TABLE, VERSION_1, instruction, join, members, split
from support import DTYPES, ROOT, STORAGE_DTYPES, pick

VECTOR = sw.Spec(("n",), sw.float32)


def saved(contents, **options):
    file = io.BytesIO()
    file.name = "a.stridewise"
    sw.save(file, contents, **options)
    return file.getvalue()


def load(data, **options):
    return sw.load(io.BytesIO(data), **options)


def assert_same(actual, expected):
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes(), (actual, expected)


def collatz_steps(n):
    return 0 if n == 1 else 1 + collatz_steps(3 * n + 1 if n % 2 else n // 2)


def check_members(loaded, device, lengths):
    for n in lengths:
        x = np.arange(4 * n, dtype=np.float32).reshape(n, 4) - 9
        results = loaded["sizes"](sw.asarray(x, device=device), 0.5, count=2)
        assert results.pop("numbers") == (n // 2, 0.5 / n, 7)
        expected = {
            "product": x @ TABLE @ TABLE.T + TABLE[::-1, 1],
            "pairs": x[1:].reshape(-1, 2).T,
            "last": x[-1],
            "ramp": np.arange(n + 2, dtype=np.int32),
            "padded": np.pad(x, ((0, 2), (1, 0))),
            "joined": np.concatenate([x, TABLE[:, :4]])[:, [3, 0]],
            "places": np.searchsorted(TABLE[0], x[:, 0], side="right"),
            "shifted": x[:, 0] + np.float32(0.5),
        }
        assert list(results) == list(expected)
        for name, values in expected.items():
            assert results[name].device == device
            assert_same(results[name], values)

    numbers = [np.uint64(2**64 - 1), [-0.0, PAYLOAD, 5e-324, -np.inf], [2.5 + 0j] * 2, 1, 1.0, True]
    for actual, expected in zip(loaded["numbers"](1), numbers, strict=True):
        assert_same(actual, expected)
    assert [loaded["push"](value) for value in (4, 5)] == [None, None]
    assert loaded["history"].tolist() == [0, 0, 0, 4, 5]
    assert loaded["collatz"](6, 3).item() == sum(map(collatz_steps, (6, 7, 8)))
    flat, row, bits = loaded["views"]([[1, 2], [3, 4], [5, 6]])
    assert (flat.tolist(), row.tolist()) == ([1, 3, 5, 2, 4, 6] * 2, [1, 2])
    assert_same(bits, np.float32([3, 4]).view(np.int32))
    with pytest.raises(ValueError, match="read-only"):
        loaded["constant"][0] = 0


def test_version_1_is_read_for_good(device):
    lengths = [1, 3, 70] if device.name.startswith("local-") else [3]
    check_members(sw.load(VERSION_1, device=device), device, lengths)


def test_that_file_has_every_construct():
    text = json.dumps(split(VERSION_1.read_bytes())[1])
    page = (ROOT / "docs/program-format.md").read_text(encoding="utf-8")
    tags = re.findall(r'`\{("\w+"): ', page)
    ops = re.findall(r"`([\w.]+)\(", page[page.index("### Ops that only") : page.index("## Later")])
    assert len(tags) > 5
    assert len(ops) > 15
    wanted = [*(f"{{{tag}: " for tag in tags), *(f'"op": "{op}"' for op in ops)]
    assert [part for part in [*wanted, '"kernel"', '"destinations"'] if part not in text] == []


def test_what_is_saved_now_loads_and_saves_again():
    original = members()
    loaded = load(saved(load(saved(original))))
    assert list(loaded) == list(original)
    assert repr(loaded["sizes"]) == repr(original["sizes"])
    check_members(loaded, sw.Device(), [2, 9])
    assert original["history"].tolist() == [0] * 5


def test_a_file_from_any_device_runs_on_the_cpu(device):
    table = sw.asarray(TABLE, device=device)
    scale, offset = table[:, 1], table[::-1, 4]
    data = saved(sw.export(lambda x: x * scale + offset, sw.Spec((4,), sw.float32)))
    result = load(data, device="local-sync")(sw.full(4, 2, sw.float32, device="local-sync"))
    assert_same(result, 2 * TABLE[:, 1] + TABLE[::-1, 4])


def test_imported_arrays_are_saved_with_their_values(cpu_or_gpu):
    host = TABLE[0].copy()

    def f(x):
        scratch = sw.from_dlpack(host, device=cpu_or_gpu, copy=True)
        scratch += x
        return scratch * sw.asarray(host, device=cpu_or_gpu)

    data = saved(sw.export(f, sw.Spec(6, sw.float32), device=cpu_or_gpu))
    host[...] = 0
    program = load(data)
    for _ in range(2):
        assert_same(program(TABLE[1]), (TABLE[0] + TABLE[1]) * TABLE[0])


def test_names_metadata_and_other_tools(tmp_path):
    w = sw.asarray(TABLE).T
    sw.save(tmp_path / "model", sw.export(lambda x: w * x[0], VECTOR), metadata={"step": "7"})
    path = tmp_path / "model.stridewise"
    assert isinstance(sw.load(path), sw.Program)
    assert sw.load_metadata(path) == {"step": "7"}
    (tensor,) = safetensors.numpy.load_file(path).values()
    assert_same(tensor, TABLE)


def test_a_tensor_has_the_name_of_a_member_that_is_all_of_it(device):
    w, a, b, c = (sw.asarray(TABLE + i, device=device) for i in range(4))
    flat = sw.reshape(w, -1)
    program = sw.export(lambda x: flat * x[0], VECTOR)
    parts = {"transposed": a.T, "top": a[:3], "column": b[:, 1]}
    arrays = {"w": w, **parts, "tensor.1": c, "__metadata__": c + 1}
    data = saved({"f": program, **arrays})
    tensors = safetensors.numpy.load(data)
    assert sorted(tensors) == ["column", "tensor.1", "tensor.3", "tensor.4", "w"]
    assert_same(tensors["w"], TABLE)
    assert_same(tensors["column"], TABLE[:, 1] + 2)
    loaded = load(data)
    assert_same(loaded["f"]([2.0]), 2 * TABLE.ravel())
    for name, array in arrays.items():
        assert_same(loaded[name], array)


def test_notes_are_ignored():
    header, description, tensors = split(VERSION_1.read_bytes())
    holders = {"arrays", "kernels", "members", "parameters", "instructions", "regions", "results"}
    for path in list(paths_in(description)):
        part = container_of(description, path)[path[-1]]
        is_listed = len(path) > 1 and path[-2] in holders and isinstance(part, dict)
        if path[-1] == "program" or (is_listed and len(part) > 1):  # A value has just one key.
            part["notes"] = {"my-tool": [1, "two"]}
    check_members(load(join(header, description | {"notes": {}}, tensors)), sw.Device(), [3])


def test_a_structure_is_as_specified_and_may_be_left_empty():
    def f(state, mode):
        return {"total": sw.sum(state["x"]), "rest": (state["x"] * state[0], None)}

    header, description, tensors = split(saved(sw.export(f, {"x": VECTOR, 0: float}, "fast")))
    program = description["members"][0]["program"]
    structure = json.loads(program["structure"])
    rest = ["tuple", None, ["leaf", ["is", None]]]
    assert structure == {
        "arguments": [["state", ["dict", ["x", 0], ["leaf", "leaf"]]], ["mode", ["is", "fast"]]],
        "result": ["dict", ["total", "rest"], ["leaf", rest]],
        "scalars": [0],
    }
    program["structure"] = json.dumps(structure | {"another binding's": 1})
    assert load(join(header, description, tensors))({"x": [1, 2], 0: 2.0}, "fast")["total"] == 3
    program["structure"] = ""
    results = load(join(header, description, tensors))([1, 2], 2.0)
    assert [each.tolist() for each in results] == [3, [2, 4]]


def test_indexing_saves_only_the_steps_that_it_takes():
    program = sw.export(lambda x: x[1:, x.shape[0]][...], sw.Spec(("n", "m"), sw.float32))
    steps = split(saved(program))[1]["members"][0]["program"]["instructions"]
    views = [(step["op"], list(step["arguments"])) for step in steps if "view." in step["op"]]
    assert views == [
        ("view.slice", ["x", "axis", "start", "stop", "step"]),
        ("view.select", ["x", "axis", "index"]),
    ]


def test_every_dtype_travels(rng):
    names = [*DTYPES, *STORAGE_DTYPES, "bfloat16", *(x for x in dir(sw) if x.startswith("float8"))]
    assert len(names) == 23
    raw = rng.integers(2, size=48, dtype=np.uint8)
    arrays = {}
    for name in names:
        buffer, dtype = sw.Buffer(raw.size), getattr(sw, name)
        buffer.view(sw.uint8, raw.size)[...] = raw
        arrays[name] = buffer.view(dtype, raw.size // dtype.itemsize)[::-1]
    programs = load(saved({name: sw.export(lambda x=x: x) for name, x in arrays.items()}))
    for name, program in programs.items():
        buffer, dtype = sw.Buffer(raw.size), getattr(sw, name)
        assert program().dtype == dtype
        buffer.view(dtype, arrays[name].shape)[::-1] = program()
        assert_same(buffer.view(sw.uint8, raw.size), raw)


def random_slice(rng, x):
    for _ in range(rng.integers(1, 3)):
        key = []
        for extent in x.shape:
            start = int(rng.integers(extent))
            cut = slice(start, int(rng.integers(start, extent)) + 1, pick(rng, [1, 1, 2, 3, 7]))
            key.append(pick(rng, [cut, cut, start, slice(None), slice(None, None, -1)]))
        x = x[(*key, ...)]
        x = x.transpose(rng.permutation(x.ndim))
    return x


def is_flat_a_view(x):
    return np.shares_memory(x.reshape(-1), x)


def test_arrays_share_exactly_what_they_shared(rng, scale):
    for _ in range(300 * scale):
        shape = rng.integers(1, 12, rng.integers(1, 4))
        whole = np.arange(shape.prod(), dtype=np.int32).reshape(shape)
        views = {str(i): random_slice(rng, whole) for i in range(rng.integers(1, 5))}
        # Each import has a buffer of its own, whereas a view of one has the whole.
        arrays = {name: sw.from_dlpack(view) for name, view in views.items()}
        data = saved(arrays)
        loaded = {name: np.asarray(x) for name, x in load(data).items()}
        assert len(split(data)[2]) <= whole.nbytes
        for written in views:
            for name, view in views.items():
                assert_same(loaded[name], view)
                assert is_flat_a_view(loaded[name]) == is_flat_a_view(view)
            for each in (views, loaded):
                each[written] += 1000


@pytest.mark.parametrize(
    ("cut", "elements"),
    [
        (lambda x: [x, x.T, x[5], x[:, ::-2]], 500_000),
        (lambda x: [x[3], x[900, :10]], 510),
        (lambda x: [x[:, 7]], 1000),
        (lambda x: [x[:, 7], x[:, 499], x[1:, 0]], 3000),
        (lambda x: [x[:, 7:9], x[:, 7:9].T, x[:, 8]], 3000),
        (lambda x: [x[::3, 0], x[::2, 1]], 2000),
        (lambda x: [x[::-10, ::201]], 400),
        (lambda x: [sw.broadcast_to(x[:, 7], (10**6, 1000))], 1000),
        (lambda x: [x[:0], x[:, :0]], 0),
    ],
    ids=itertools.count(),
)
def test_memory_is_stored_once_and_without_the_rest(cut, elements):
    views = cut(sw.reshape(sw.arange(500_000, dtype=sw.int32), (1000, 500)))
    data = saved({str(i): view for i, view in enumerate(views)})
    assert len(split(data)[2]) <= 4 * elements
    for actual, view in zip(load(data).values(), views, strict=True):
        assert actual.shape == view.shape
        assert_same(actual[-1000:], view[-1000:])


@pytest.mark.parametrize("start", [0, 3])
def test_arrays_of_other_dtypes_and_alignments_share(start):
    raw = np.arange(64, dtype=np.uint8)
    views = {"bytes": raw[1:30], "wide": raw[8 + start :][:32].view(np.complex128)}
    views["parts"] = views["wide"].imag
    loaded = load(saved({name: sw.asarray(view) for name, view in views.items()}))
    for each in (views, loaded):
        each["bytes"][...] = 64
    for name, view in views.items():
        assert_same(loaded[name], view)


@pytest.mark.parametrize("mmap", [False, True])
def test_programs_share_state_that_goes_on_from_its_saved_values(tmp_path, mmap):
    state = sw.zeros(300_000, sw.float32)  # Large enough to be mapped.
    front, back = state[:2], state[1:]

    def add(x):
        front[...] += sw.sum(x)

    programs = {"add": sw.export(add, VECTOR), "total": sw.export(lambda: sw.sum(back))}
    programs["add"](sw.ones(2, sw.float32))
    path = tmp_path / "a.stridewise"
    sw.save(path, programs)
    before = path.read_bytes()
    assert len(before) < 1.01 * state.nbytes
    first, second = (sw.load(path, mmap=mmap) for _ in range(2))
    first["add"](sw.ones(5, sw.float32))
    assert [each["total"]().item() for each in (first, second, programs)] == [7, 2, 2]
    assert path.read_bytes() == before


def test_results_keep_the_dtypes_of_a_device_with_narrower_defaults():
    def defaults(x):
        return sw.argmax(x), sw.random_uniform(3, seed=1), sw.argmin(x) / 3

    header, description, tensors = split(saved(sw.export(defaults, VECTOR)))
    narrow = json.dumps(description).replace("int64", "int32").replace("float64", "float32")
    results = load(join(header, narrow, tensors))(sw.asarray([5, 1, 9], sw.float32))
    draws = sw.random_uniform(3, seed=1, dtype=sw.float32)
    for actual, expected in zip(results, [np.int32(2), draws, np.float32(1 / 3)], strict=True):
        assert_same(actual, expected)


@pytest.mark.parametrize(
    ("name", "options", "error", "words"),
    [
        ("a.safetensors", {}, TypeError, "only .stridewise holds programs"),
        ("a.stridewise", {"compress": True}, ValueError, "only .npz"),
        ("a.stridewise", {"metadata": {"stridewise.programs": ""}}, ValueError, "reserved"),
    ],
)
def test_a_refused_save_writes_nothing(tmp_path, name, options, error, words):
    with pytest.raises(error, match=words):
        sw.save(tmp_path / name, {"f": sw.export(sw.exp, VECTOR)}, **options)
    assert list(tmp_path.iterdir()) == []


def test_a_fused_function_is_no_program():
    with pytest.raises(TypeError, match="export or from_torch makes one"):
        saved(sw.fuse(sw.exp))


def test_a_saved_kernel_names_its_file_but_not_the_folder():
    @sw.kernel
    def clear_first(x):
        x[0] = 0

    def cleared(x):
        y = x + 1
        clear_first(y, grid=1)
        return y

    data = saved(sw.export(cleared, VECTOR))
    assert b"test_program_files.py" in data
    assert b"tests/python" not in data


@pytest.mark.drivers("opencl")
def test_a_native_kernel_is_refused(device):
    twice = sw.native_kernel(opencl_c="kernel void twice(global float* x) { x[0] *= 2; }")
    program = sw.export(lambda x: twice(x, grid=1), VECTOR, device=device)
    with pytest.raises(TypeError, match="native kernel .* suits only one kind of device"):
        saved(program)


def nested_choices(depth):
    inner = [nested_choices(depth - 1)] if depth else []
    regions = [{"parameters": [], "instructions": each, "results": []} for each in (inner, [])]
    return instruction("cond", flag="%0") | {"regions": regions}


PROGRAM = ("members", 0, "program")
FIRST = (*PROGRAM, "instructions", 0)
HUGE = 10**12
TALL = instruction("zeros", "a", shape=[HUGE])


@pytest.mark.parametrize(
    ("path", "value", "words"),
    [
        (("version",), 2, "version 2, but this release reads only version 1; upgrade"),
        (("version",), "1", "expected an integer"),
        (("version",), 1.0, "'1.0' is no int64"),
        (("extra",), 0, "the key 'extra' is unknown"),
        (("members",), [{"name": "a", "array": 0}] * 2, "'a' occurs twice"),
        (("members",), [{"name": "a", "array": 1}], r"members\[0\]: there is no entry 1"),
        (("arrays", 0, "tensor"), "w", "no tensor 'w'"),
        (("arrays", 0, "shape"), [5], "reaches outside"),
        (("arrays", 0, "shape"), [2**62], "too large"),
        (("arrays", 0, "strides"), [-1], "reaches outside"),
        (("arrays", 0, "strides"), [], "1 extents, but 0 strides"),
        (("arrays", 0, "byte_offset"), -4, "reaches outside"),
        (("arrays", 0, "dtype"), "float64", "reaches outside"),
        (("arrays", 0, "dtype"), "object", "expected a dtype"),
        (("arrays", 0, "read_only"), True, "read-only"),
        (("kernels",), [{"source": "import os", "entry": "f"}], r"kernels\[0\]: line 1"),
        ((*PROGRAM, "parameters", 0, "shape"), [-1], "neither a name nor an integer"),
        ((*PROGRAM, "parameters", 0, "shape"), [3], r"instructions\[0\]: add: .*broadcast"),
        ((*PROGRAM, "results", 0, "value"), 3, "expected a value"),
        ((*FIRST, "op"), "system", "the op 'system' is unknown"),
        ((*FIRST, "op"), "result_type", "the op 'result_type' is unknown"),
        ((*FIRST, "op"), "add\0", "zero byte"),
        ((*FIRST, "arguments", "x3"), 1, "add takes no argument 'x3'"),
        ((*FIRST, "arguments", "x1"), "%9", "'%9' is not defined before its use"),
        ((*FIRST, "arguments", "x1"), {"size": "m"}, "no parameter has the size 'm'"),
        ((*FIRST, "arguments", "x1"), {"float": "1.5"}, "no number of 64 bits"),
        ((*FIRST, "results", 0, 0), "%0", "'%0' is defined twice"),
        ((*FIRST, "results", 0, 1), "int8", "is float32, but the file has it as int8"),
        ((*FIRST, "results"), [], "there are 1 values, but the file names 0"),
        (FIRST, instruction("zeros", shape=1, device={"string": "x"}), "no argument 'device'"),
        (FIRST, instruction("zeros", "a", shape=[HUGE, HUGE]), "too large"),
        (FIRST[:-1], [TALL, instruction("unstack", x="a")], "exceed a trace's limit"),
        (
            FIRST[:-1],
            [TALL, instruction("diff", x="a", n=10**9) | {"destinations": ["a"]}],
            "exceed",
        ),
        (FIRST, instruction("cond", flag="%0"), "regions"),
        (FIRST, nested_choices(40), "exceeds the limit of 32"),
        (FIRST, nested_choices(100), "nesting exceeds the limit of 300"),
    ],
)
def test_a_lying_file_is_refused(path, value, words):
    state = sw.ones(4, sw.float32)
    program = sw.export(lambda x: sw.add(x, state, out=state), sw.Spec(4, sw.float32))
    header, description, tensors = split(saved(program))
    container_of(description, path)[path[-1]] = value
    with pytest.raises(ValueError, match=words):
        load(join(header, description, tensors))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "not valid JSON"),
        ("[]", "expected an object"),
        ('{"version": 1, "version": 1}', "'version' occurs twice"),
        ("[" * 1_000_000, "nesting exceeds"),
    ],
    ids=lambda text: text[:20],
)
def test_other_json_is_refused(text, words):
    with pytest.raises(ValueError, match=words):
        load(join({}, text, b""))


def container_of(tree, path):
    for key in path[:-1]:
        tree = tree[key]
    return tree


def paths_in(tree):
    if isinstance(tree, dict | list):
        for key in tree if isinstance(tree, dict) else range(len(tree)):
            yield (key,)
            yield from ((key, *path) for path in paths_in(tree[key]))


ODD_VALUES = [None, True, -1, 0, 1, 33, 2**31, HUGE, 2**63 - 1, -(2**63), "", [], {}, [[]], [HUGE]]


def mutate(rng, tree):
    """Removes or repeats one part, or puts an odd value or another part in its place."""
    paths = list(paths_in(tree))
    path = pick(rng, paths)
    alike = [other for other in paths if other[-1] == path[-1]]
    other = pick(rng, pick(rng, [paths, alike, alike]))
    value = copy.deepcopy(pick(rng, [container_of(tree, other)[other[-1]], pick(rng, ODD_VALUES)]))
    container, action = container_of(tree, path), rng.integers(8)
    if action == 0:
        del container[path[-1]]
    elif action == 1 and isinstance(container, list):
        container.insert(path[-1], value)
    else:
        container[path[-1]] = value


def test_a_damaged_file_loads_or_is_refused(rng, scale):
    header, whole, tensors = split(VERSION_1.read_bytes())
    programs = [member for member in whole["members"] if "program" in member]
    loads = 0
    for _ in range(400 * scale):
        original = pick(rng, programs)
        description = json.loads(json.dumps(whole | {"members": [original]}))
        changes_bytes = rng.random() < 0.2
        program = description["members"][0]["program"]
        for _ in range(0 if changes_bytes else pick(rng, [1, 1, 1, 2, 4])):
            mutate(rng, pick(rng, [description, program, program]))
        if (
            program.get("structure") == original["program"]["structure"] != ""
            and rng.random() < 0.1
        ):
            mutate(rng, structure := json.loads(program["structure"]))
            program["structure"] = json.dumps(structure)
        data = bytearray(join(header, description, tensors))
        if changes_bytes:
            data[rng.integers(len(data))] = pick(rng, [*b'0123456789-"[]', rng.integers(256)])
        try:
            load(data)
            loads += 1
        except ValueError:
            pass
    assert 0 < loads < 200 * scale
