"""load and save, against the files that NumPy and the safetensors package write and read."""

import errno
import gc
import io
import itertools
import json
import os
import pickle
import struct
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy
import safetensors.torch
import scipy.sparse
import torch

import stridewise as sw
from support import (
    DTYPES,
    STORAGE_DTYPES,
    assert_same,
    pick,
    random_shape,
    random_twin,
    random_values,
    run_python,
)

ALL_DTYPES = DTYPES + STORAGE_DTYPES
SHAPES = [(), (0,), (3, 0, 2), (1,), (7,), (3, 5), (2, 3, 4)]
FORMATS = ["npy", "npz", "safetensors"]
MAPPED = np.arange(1 << 18, dtype=np.float64)  # large enough to be mapped


def npy_bytes(array, **options):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, **options)
    return file.getvalue()


def npy_with(header, data=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data


def npy_of(descr="'<f4'", order="False", shape="(2,)"):
    return npy_with(f"{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}}}", bytes(8))


def zip_of(*members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(file, "w", method) as archive:
        for name, data in members:
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return file.getvalue()


def safetensors_with(header, data=b""):
    text = (header if isinstance(header, str) else json.dumps(header)).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(begin=0, end=8, shape=(2,), dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


def save_one(path, array):
    sw.save(path, array if path.suffix == ".npy" else {"x": array})


def load_one(path, **options):
    loaded = sw.load(path, **options)
    return loaded if path.suffix == ".npy" else loaded["x"]


def peer_load(path):
    if path.suffix == ".safetensors":
        return safetensors.numpy.load_file(path)["x"]
    if path.suffix == ".npy":
        return np.load(path)
    with np.load(path) as archive:
        return archive["x"]


def assert_same_dict(actual, expected):
    assert sorted(actual) == sorted(expected)
    for name in expected:
        assert_same(actual[name], expected[name], name)


def is_mapped(path):
    return str(path) in Path("/proc/self/maps").read_text()


def samples(rng, dtypes):
    pairs = itertools.product(dtypes, SHAPES)
    return {f"{dtype}/{shape} é": random_values(rng, shape, dtype) for dtype, shape in pairs}


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_npy_from_numpy(tmp_path, rng, version):
    path = tmp_path / "a.npy"
    for values, order, endian in itertools.product(samples(rng, ALL_DTYPES).values(), "CF", "<>"):
        stored = np.array(values, values.dtype.newbyteorder(endian), order=order)
        path.write_bytes(npy_bytes(stored, version=version))
        assert_same(sw.load(path), values)


def test_npy_keeps_fortran_order(tmp_path, device):
    values = np.asfortranarray(np.arange(24, dtype=np.int32).reshape(2, 3, 4))
    np.save(tmp_path / "a.npy", values.astype(">i4"))
    x = sw.load(tmp_path / "a.npy", device=device)
    assert (x.device, x.strides) == (device, sw.asarray(values).strides)
    sw.save(tmp_path / "b.npy", x)
    assert np.load(tmp_path / "b.npy").flags.f_contiguous
    assert_same(np.load(tmp_path / "b.npy"), values)


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '<i2', 'fortran_order': False, 'shape': (2L, 3L), }     \n",
        "{u'descr': u'<i2', u'fortran_order': False, u'shape': (2, 3)}\n",
        '{"shape":(2,3,),"descr":"i2","fortran_order":False}',
    ],
)
def test_npy_from_other_writers(tmp_path, header):
    values = np.arange(6, dtype=np.int16).reshape(2, 3)
    (tmp_path / "a").write_bytes(npy_with(header, values.tobytes()))
    assert_same(sw.load(tmp_path / "a"), values)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_from_numpy(tmp_path, rng, device, save, monkeypatch):
    arrays = samples(rng, ALL_DTYPES) | {"n" * 600: np.ones((3, 2), order="F")}
    arrays["long"] = rng.integers(9, size=100_000)
    for limit in (zipfile.ZIP64_LIMIT, 10):  # The second gives it every ZIP64 record.
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", limit)
        save(tmp_path / "a.npz", **arrays)
        assert (b"PK\6\6" in (tmp_path / "a.npz").read_bytes()) == (limit == 10)
        loaded = sw.load(tmp_path / "a.npz", device=device)
        assert list(loaded) == list(arrays)
        assert_same_dict(loaded, arrays)


@pytest.mark.parametrize("compress", [False, True])
def test_npz_to_numpy(tmp_path, rng, compress):
    arrays = samples(rng, ALL_DTYPES) | {"zeros": np.zeros(100_000), "": np.ones(1)}
    sw.save(tmp_path / "a.npz", arrays, compress=compress)
    assert ((tmp_path / "a.npz").stat().st_size < 100_000) == compress
    with np.load(tmp_path / "a.npz") as archive:
        assert_same_dict(archive, arrays)
    assert_same_dict(sw.load(tmp_path / "a.npz"), arrays)


@pytest.mark.parametrize("compress", [False, True])
def test_npz_of_several_blocks(tmp_path, rng, compress):
    arrays = {"noise": rng.integers(256, size=700_001, dtype=np.uint8), "last": np.ones(2)}
    sw.save(tmp_path / "a.npz", arrays, compress=compress)
    with zipfile.ZipFile(tmp_path / "a.npz", "a") as archive:
        assert archive.testzip() is None
        archive.mkdir("folder")
        archive.comment = b"added by another tool"
    assert_same_dict(sw.load(tmp_path / "a.npz"), arrays)


def test_safetensors_both_ways(tmp_path, rng, device):
    arrays = samples(rng, [dtype for dtype in ALL_DTYPES if dtype != "complex128"])
    metadata = {"format": "np", 'a "key"\n': "ünï\t😀"}
    theirs, ours = tmp_path / "theirs.safetensors", tmp_path / "ours.safetensors"
    safetensors.numpy.save_file(arrays, theirs, metadata)
    loaded = sw.load(theirs, device=device)
    assert_same_dict(loaded, arrays)
    assert sw.load_metadata(theirs) == metadata

    sw.save(ours, {name: loaded[name] for name in arrays}, metadata=metadata)
    assert_same_dict(safetensors.numpy.load_file(ours), arrays)
    with safetensors.safe_open(ours, "np") as file:
        assert file.metadata() == metadata
    assert list(sw.load(ours)) == list(arrays)


@pytest.mark.parametrize(
    "name",
    [
        "bfloat16",
        *(f"float8_{kind}" for kind in ("e4m3fn", "e4m3fnuz", "e5m2", "e5m2fnuz", "e8m0fnu")),
    ],
)
def test_dtypes_that_numpy_lacks(tmp_path, name):
    values = torch.tensor([0.25, 1.0, 2.0, 16.0]).to(getattr(torch, name))
    safetensors.torch.save_file({"x": values}, tmp_path / "a.safetensors")
    x = sw.load(tmp_path / "a.safetensors")["x"]
    assert x.dtype.name == name
    assert_same(sw.astype(x, sw.float32), values.float().numpy())
    sw.save(tmp_path / "b.safetensors", {"x": x})
    again = safetensors.torch.load_file(tmp_path / "b.safetensors")["x"]
    assert (again.dtype, again.float().tolist()) == (values.dtype, values.float().tolist())
    for path in (tmp_path / "a.npy", tmp_path / "a.npz"):
        with pytest.raises(TypeError, match=rf"cannot hold {name}; save it as \.safetensors"):
            save_one(path, x)
        assert not path.exists()


@pytest.mark.parametrize("padding", range(8))
def test_misaligned_safetensors(tmp_path, padding):
    header = {
        "__metadata__": None,
        "x": entry(1, 1 + MAPPED.nbytes, MAPPED.shape, "F64") | {"unknown": [{"a": [1.5]}]},
        "byte": entry(0, 1, (), "U8"),
    }
    path = tmp_path / "a.safetensors"
    path.write_bytes(safetensors_with(json.dumps(header) + " " * padding, b"\7" + MAPPED.tobytes()))
    loaded = sw.load(path, mmap=True)
    assert_same_dict(loaded, {"x": MAPPED, "byte": np.uint8(7)})
    assert np.asarray(loaded["x"]).flags.aligned


def test_no_arrays(tmp_path):
    for name in ("a.npz", "a.safetensors"):
        sw.save(tmp_path / name, {})
        assert sw.load(tmp_path / name) == sw.load_metadata(tmp_path / name) == {}
    assert safetensors.numpy.load_file(tmp_path / "a.safetensors") == {}
    assert zipfile.ZipFile(tmp_path / "a.npz").namelist() == []


def test_any_strides(tmp_path, rng, device, rounds):
    for _ in rounds(6):
        path = tmp_path / f"a.{pick(rng, FORMATS)}"
        twin = random_twin(rng, random_shape(rng), pick(rng, DTYPES), device)
        save_one(path, twin.array)
        assert_same(peer_load(path), twin.host)


@pytest.mark.parametrize("extension", FORMATS)
def test_arrays_of_several_pieces(tmp_path, cpu_or_gpu, extension):
    values = np.arange(2 * 3 * 1_500_001, dtype=np.int32).reshape(2, 3, -1)
    path = tmp_path / f"a.{extension}"
    save_one(path, sw.asarray(values, device=cpu_or_gpu)[::-1])
    assert_same(peer_load(path), values[::-1])
    assert_same(load_one(path, device=cpu_or_gpu), values[::-1])


@pytest.mark.parametrize("extension", ["npy", "safetensors"])
def test_mapping(tmp_path, cpu, extension):
    path = tmp_path / f"a.{extension}"
    save_one(path, MAPPED)
    before = cpu.properties["allocated_bytes"]
    x = load_one(path, device=cpu, mmap=True)
    assert is_mapped(path)
    assert cpu.properties["allocated_bytes"] == before

    x[:10] += 1
    assert_same(x[:10], MAPPED[:10] + 1)
    assert_same(peer_load(path), MAPPED)

    save_one(path, x[::-1])  # over the file that it maps
    assert_same(x[10:], MAPPED[10:])
    assert_same(peer_load(path), np.asarray(x)[::-1])
    del x
    gc.collect()
    assert not is_mapped(path)


@pytest.mark.parametrize("extension", FORMATS)
def test_loaded_arrays_are_free_of_the_file(tmp_path, cpu, extension):
    path = tmp_path / f"a.{extension}"
    save_one(path, MAPPED)
    x = load_one(path, device=cpu)
    assert not is_mapped(path)
    with path.open("wb") as file:  # in place, as numpy.save and cp do it
        np.save(file, np.asarray(x))
    assert_same(x, MAPPED)
    assert_same(np.load(path), MAPPED)


def test_a_small_file_is_never_mapped(tmp_path):
    np.save(tmp_path / "a.npy", MAPPED[:9000])
    x = sw.load(tmp_path / "a.npy", mmap=True)
    (tmp_path / "a.npy").write_bytes(b"")
    assert_same(x, MAPPED[:9000])


def test_threads_share_the_reading(tmp_path, rng):
    sizes = [0, 1, 9_000_001, *rng.integers(1, 900_000, 20), 4 << 20]
    arrays = {f"x{i}": np.frombuffer(rng.bytes(size), np.uint8) for i, size in enumerate(sizes)}
    safetensors.numpy.save_file(arrays, tmp_path / "a.safetensors")
    source = f"""
        import safetensors.numpy, stridewise as sw
        path = {str(tmp_path / "a.safetensors")!r}
        ours, theirs = sw.load(path), safetensors.numpy.load_file(path)
        print(sum(bytes(ours[name]) == bytes(theirs[name]) for name in theirs))
    """
    assert run_python(source, STRIDEWISE_NUM_THREADS="5") == f"{len(sizes)}\n"


def test_a_file_larger_than_memory_must_be_mapped(tmp_path, cpu):
    half = cpu.properties["memory_bytes"] // 2 + 1
    header = {name: entry(i * half, (i + 1) * half, [half], "U8") for i, name in enumerate("ab")}
    with (tmp_path / "holes").open("wb") as file:
        file.truncate(file.write(safetensors_with(header)) + 2 * half)
    with pytest.raises(MemoryError, match=f"need {2 * half} bytes.*mmap=True"):
        sw.load(tmp_path / "holes", device=cpu)
    assert sw.load(tmp_path / "holes", device=cpu, mmap=True)["b"][-2:].tolist() == [0, 0]


NOT_NUMBERS = [
    (np.array("csr"), "holds strings"),
    (np.array([b"csr"]), "holds strings"),
    (np.zeros(2, "M8[s]"), "holds dates"),
    (np.zeros(2, "i4,f4"), "holds records"),
    (np.zeros(2, np.longdouble), "is not one that Stridewise has"),
    (np.array([{}]), "pickled Python objects, which are never loaded"),
]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize(("other", "reason"), NOT_NUMBERS)
def test_numbers_load_beside_other_members(tmp_path, save, other, reason):
    save(tmp_path / "a.npz", first=np.arange(3), other=other, last=np.ones(2))
    loaded = sw.load(tmp_path / "a.npz")
    assert list(loaded) == ["first", "other", "last"]
    assert_same(loaded["first"], np.arange(3))
    assert_same(loaded.get("last"), np.ones(2))
    stand_in = dict(loaded.items())["other"]
    assert reason in repr(stand_in)
    for use in (
        lambda: loaded["other"],
        lambda: loaded.get("other"),
        lambda: stand_in.shape,
        lambda: stand_in == "csr",
        lambda: sw.asarray(stand_in),
        lambda: np.asarray(stand_in),
        lambda: pickle.dumps(loaded),
        lambda: sw.save(tmp_path / "a.npz", loaded),
    ):
        with pytest.raises(TypeError, match=f"member 'other.npy': .*{reason}"):
            use()
    del loaded["other"]
    assert type(pickle.loads(pickle.dumps(loaded))) is dict
    sw.save(tmp_path / "a.npz", loaded)
    assert list(sw.load(tmp_path / "a.npz")) == ["first", "last"]


def test_a_sparse_matrix_of_scipy(tmp_path):
    matrix = scipy.sparse.csr_array(np.triu(np.arange(9.0).reshape(3, 3)))
    scipy.sparse.save_npz(tmp_path / "a.npz", matrix)
    loaded = sw.load(tmp_path / "a.npz")
    for name in ("data", "indices", "indptr"):
        assert_same(loaded[name], getattr(matrix, name))


def test_a_pickled_member_is_never_run(tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "unpickled"),)

    np.savez(tmp_path / "a.npz", x=[1], marker=np.array(Marker()))
    loaded = sw.load(tmp_path / "a.npz")
    with pytest.raises(TypeError, match="pickled"):
        loaded["marker"]
    assert not (tmp_path / "unpickled").exists()


def test_arrays_load_beside_other_files_and_unknown_dtypes(tmp_path):
    tensors = {"other": entry(0, 1, (2,), "F4"), "x": entry(1, 2, (1,), "U8")}
    archive = zip_of(("other", b"a note"), ("x.npy", npy_bytes(np.array([7], np.uint8))))
    for data, reason in [(safetensors_with(tensors, b"\0\7"), "'F4'"), (archive, "not in the")]:
        (tmp_path / "a").write_bytes(data)
        loaded = sw.load(tmp_path / "a")
        assert loaded["x"].tolist() == [7]
        with pytest.raises(TypeError, match=reason):
            loaded["other"]


GOOD_NPY = npy_bytes(np.arange(50.0))
STORED_ZIP = zip_of(("x.npy", GOOD_NPY), method=zipfile.ZIP_STORED)
FOUR = entry(0, 4, (1,))
BAD_FILES = [
    (b"", ValueError, "is empty"),
    (b"1,2,3\n4,5,6\n", ValueError, "not in the .npy, .npz, .safetensors or .stridewise"),
    (b"version https://git-lfs.github.com/spec/v1\n", ValueError, "Git LFS pointer"),
    (pickle.dumps([1, 2]), ValueError, "pickled"),
    (npy_bytes(np.array([{}]), allow_pickle=True), TypeError, "pickled"),
    (npy_bytes(np.zeros(2, "i4,f4")), TypeError, "structured"),
    (npy_bytes(np.array(["text"])), TypeError, "strings"),
    (npy_bytes(np.zeros(2, "M8[s]")), TypeError, "dates"),
    (npy_bytes(np.zeros(2, "V2")), TypeError, "bfloat16 or float8, use .safetensors"),
    (npy_of(descr="'<f16'"), TypeError, "'<f16' is not one that Stridewise has"),
    (npy_of(descr="''"), TypeError, "'' is not one"),
    (GOOD_NPY[:30], ValueError, "header is truncated"),
    (GOOD_NPY[:-1], ValueError, "needs 400 bytes, but there are 399"),
    (b"\x93NUMPY\4\0" + bytes(9), ValueError, "version 4.0"),
    (b"\x93NUMPY\2\0\xff\xff\xff\xff", ValueError, "exceeds the limit"),
    (npy_of(shape=f"({10**12},)"), ValueError, "data is truncated"),
    (npy_of(shape=f"({2**64},)"), ValueError, "at most 63 bits"),
    (npy_of(shape=f"({2**32}, {2**32})"), ValueError, "overflows"),
    (npy_of(shape="(-2,)"), ValueError, "negative"),
    (npy_of(shape=str((1,) * 33)), ValueError, "33"),
    (npy_of(order="0"), ValueError, "True or False"),
    (npy_of(shape="(2,), 'shape': (1,)"), ValueError, "repeated key 'shape'"),
    (npy_with("{'descr': '<f4'}"), ValueError, "lacks"),
    (STORED_ZIP[:-9], ValueError, "truncated or damaged"),
    (STORED_ZIP[:-14] + bytes(4) + STORED_ZIP[-10:], ValueError, "damaged"),  # counts no member
    (STORED_ZIP.replace(GOOD_NPY, GOOD_NPY[:-1] + b"\1"), ValueError, "checksum"),
    (zip_of(("x.npy", GOOD_NPY[:-8])), ValueError, "member 'x.npy': the data is truncated"),
    (zip_of(("x.npy", GOOD_NPY + b"!")), ValueError, "400 of 401 bytes"),
    (zip_of(("x.npy", GOOD_NPY), ("x.npy", GOOD_NPY)), ValueError, "'x' occurs twice"),
    (zip_of(("x.npy", npy_bytes(np.array("text")))), TypeError, "'x.npy': the dtype '<U4' holds"),
    (zip_of(("data.pkl", pickle.dumps(1))), ValueError, "'data.pkl': it is not in the .npy"),
    (zip_of(("x.npy", GOOD_NPY), method=zipfile.ZIP_BZIP2), ValueError, "other than deflate"),
    (STORED_ZIP.replace(b"x.npy", b"\xff.npy"), ValueError, "not UTF-8"),
    (safetensors_with({"a": entry()}, bytes(7)), ValueError, "data is truncated"),
    (safetensors_with({"a": entry()}, bytes(9)), ValueError, "data is too long"),
    (safetensors_with({"a": entry()})[:20], ValueError, "header is truncated"),
    (struct.pack("<Q", 2**31) + b"{}", ValueError, "exceeds the limit"),
    (safetensors_with({"a": entry(), "b": entry(4, 12)}, bytes(12)), ValueError, "'b' overlaps"),
    (safetensors_with({"a": entry(4, 12)}, bytes(12)), ValueError, "gap before 'a'"),
    (safetensors_with({"a": entry(shape=[3])}, bytes(8)), ValueError, "needs 12 bytes"),
    (safetensors_with({"a": entry(8, 0)}, bytes(8)), ValueError, "wrong order"),
    (safetensors_with({"a": entry(), "b": entry(8, 0, dtype="F4")}), ValueError, "wrong order"),
    (safetensors_with({"a": entry(shape=[-2])}), ValueError, "'shape' of 'a'"),
    (safetensors_with({"a": entry(end=2**63)}), ValueError, "'data_offsets' of 'a'"),
    (safetensors_with({"a": entry(dtype="F4")}, bytes(8)), TypeError, "'F4' of 'a'"),
    (safetensors_with({"a": {"dtype": "F32"}}), ValueError, "'a' needs a dtype, a shape"),
    (safetensors_with({"a\0": FOUR}, bytes(4)), ValueError, "zero byte"),
    (safetensors_with({"__metadata__": {"k": 1}}), ValueError, "'k' of '__metadata__'"),
    (
        safetensors_with(json.dumps({"a": FOUR, "b": FOUR}).replace('"b"', '"a"')),
        ValueError,
        "twice",
    ),
    (safetensors_with('{"a":{"x":' + "[" * 100_000), ValueError, "not valid JSON"),
]


@pytest.mark.parametrize(("data", "error", "words"), BAD_FILES, ids=range(len(BAD_FILES)))
def test_refusals(tmp_path, data, error, words):
    (tmp_path / "bad").write_bytes(data)
    with pytest.raises(error) as raised:
        sw.load(tmp_path / "bad")
    start = f"cannot load '{tmp_path / 'bad'}': "
    assert str(raised.value).startswith(start)
    assert words in str(raised.value).removeprefix(start)


def test_expansion_limit(tmp_path):
    path, member = tmp_path / "a.npz", npy_bytes(np.zeros(100_000))
    path.write_bytes(zip_of(("a.npy", member), ("b.npy", member)))
    assert list(sw.load(path, max_expanded_bytes=2 * len(member))) == ["a", "b"]
    with pytest.raises(ValueError, match=rf"limit of {2 * len(member) - 1} bytes.*max_expanded"):
        sw.load(path, max_expanded_bytes=2 * len(member) - 1)
    path.write_bytes(STORED_ZIP)
    assert list(sw.load(path, max_expanded_bytes=0)) == ["x"]


def test_zeros_stay_within_the_default_limit(tmp_path):
    """Nothing compresses better. tests/system/large has an archive of over 2 GiB."""
    path, zeros = tmp_path / "a.npz", np.zeros(32 << 20, np.uint8)
    np.savez_compressed(path, x=zeros)
    assert zeros.size > 1000 * path.stat().st_size
    assert not np.asarray(sw.load(path)["x"]).any()


def test_default_expansion_limit(tmp_path, rng):
    def claiming(size, content):
        data = bytearray(zip_of(("x.npy", content)))
        struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, size)
        (tmp_path / "a.npz").write_bytes(data)
        return tmp_path / "a.npz"

    # Past 2 GiB, the limit lets it through to the member's header, unless that limit is named.
    path = claiming(2**31 + 1, GOOD_NPY + rng.bytes(3 << 20))
    with pytest.raises(ValueError, match="the header accounts for 400 of"):
        sw.load(path)
    with pytest.raises(ValueError, match=f"limit of {2**31} bytes"):
        sw.load(path, max_expanded_bytes=2**31)
    with pytest.raises(ValueError, match="impossible"):
        sw.load(claiming(2**31 + 1, b""))


def test_members_that_share_their_bytes_pass_the_default_limit(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", npy_bytes(np.zeros(1 << 19)))
        archive.filelist *= 3
    limit = 1032 * (tmp_path / "a.npz").stat().st_size
    with pytest.raises(ValueError, match=f"limit of {limit} bytes"):
        sw.load(tmp_path / "a.npz")


def mutate(rng, original):
    tokens = [*(bytes([c]) for c in b"\0\xff\x80-09,:()[]{}'\" L"), b"\xff" * 4, b"9" * 19]
    data = bytearray(original)
    for _ in range(rng.integers(1, 4)):
        at, other = rng.integers(len(data) + 1, size=2)
        token = pick(rng, [pick(rng, tokens), rng.bytes(1), data[other : other + 8]])
        # Mostly in place, so that lengths and offsets stay valid and the parser gets further.
        data[at : at + pick(rng, [len(token)] * 6 + [0, 5, len(data)])] = token
    return bytes(data)


@pytest.mark.parametrize("kind", ["npy", "stored", "deflated", "member", "safetensors", "json"])
def test_mutations(tmp_path, rng, kind, monkeypatch):
    """A damaged file is refused, or gives what the format's own library makes of it."""
    arrays = {"x": np.arange(6, dtype=np.int16).reshape(2, 3), "y": np.ones(1, np.float32)}
    npy, tensors = npy_bytes(arrays["x"]), safetensors.numpy.save(arrays, {"k": "v"})
    members = [(f"{name}.npy", npy_bytes(array)) for name, array in arrays.items()]
    deflated = zip_of(*members)
    with monkeypatch.context() as patch:
        patch.setattr(zipfile, "ZIP64_LIMIT", 10)
        stored = zip_of(*members, method=zipfile.ZIP_STORED)

    def with_damaged_json():
        text = mutate(rng, tensors[8:-16])
        return struct.pack("<Q", len(text)) + text + tensors[-16:]

    make = {
        "npy": lambda: mutate(rng, npy),
        "stored": lambda: mutate(rng, stored),
        "deflated": lambda: mutate(rng, deflated),
        "member": lambda: zip_of(("x.npy", mutate(rng, npy))),
        "safetensors": lambda: mutate(rng, tensors),
        "json": with_damaged_json,
    }[kind]
    path, refused, compared = tmp_path / "damaged", 0, 0
    for _ in range(int(os.environ.get("STRIDEWISE_TEST_MUTATIONS", "1500"))):
        path.write_bytes(data := make())
        try:
            ours = sw.load(path)
        except (ValueError, TypeError) as error:
            refused += 1
            message = str(error)
        else:
            compared += agrees_with_peer(ours, data, kind)
            continue
        assert message.startswith("cannot load"), data
    assert min(refused, compared) > 0


def agrees_with_peer(ours, data, kind):
    """False if the peer refuses the file: each overlooks some harmless damage."""
    try:
        with warnings.catch_warnings(action="ignore"):
            if kind in ("safetensors", "json"):
                theirs = safetensors.numpy.load(data)
            else:
                theirs = np.load(io.BytesIO(data))
                theirs = {"": theirs} if kind == "npy" else dict(theirs)
    except Exception:
        return False
    if kind != "npy" and not all(isinstance(x, sw.Array) for x in ours.values()):
        return False
    native = {name: x.astype(x.dtype.newbyteorder("=")) for name, x in theirs.items()}
    assert_same_dict({"": ours} if kind == "npy" else ours, native)
    return True


@pytest.mark.parametrize(
    ("name", "arrays", "options", "error", "words"),
    [
        ("a.txt", [1], {}, ValueError, "must end in .npy, .npz, .safetensors or .stridewise"),
        ("a.npy", {"x": [1]}, {}, ValueError, "one array without a name"),
        ("a.npz", [1], {}, ValueError, "needs a name"),
        ("a.npz", {1: [1]}, {}, TypeError, "must be strings"),
        ("a.npz", {"x": [1], "label": "cat"}, {}, TypeError, "while saving 'label'"),
        ("a.npz", {"/x": [1]}, {}, ValueError, "starts with a slash"),
        ("a.npz", {"x": [1]}, {"metadata": {"k": "v"}}, ValueError, "only .safetensors"),
        ("a.npy", [1], {"compress": True}, ValueError, "only .npz"),
        ("a.safetensors", {"x": [1j]}, {}, TypeError, "cannot hold complex128"),
        ("a.safetensors", {"__metadata__": [1]}, {}, ValueError, "reserved"),
        ("a.safetensors", {}, {"metadata": {"k": 1}}, TypeError, "must be strings"),
    ],
)
def test_a_refused_save_leaves_the_old_file(tmp_path, name, arrays, options, error, words):
    (tmp_path / name).write_text("old")
    with pytest.raises(error, match=words):
        sw.save(tmp_path / name, arrays, **options)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "old"}


def test_a_failed_write_leaves_the_old_file(tmp_path):
    names = [f"a.{extension}" for extension in FORMATS]
    for name in names:
        (tmp_path / name).write_text("old")
    printed = run_python(f"""
        import os, resource, stridewise as sw
        os.chdir({str(tmp_path)!r})
        x = sw.ones(100_000)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
        for name in {names}:
            try:
                sw.save(name, x if name == "a.npy" else dict(x=x))
            except OSError as error:
                print(error.errno)
    """)
    assert printed.split() == [str(errno.EFBIG)] * 3
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == dict.fromkeys(names, "old")


@pytest.mark.parametrize("signal_name", ["SIGINT", "SIGKILL"])
def test_an_interrupted_save_leaves_the_old_file_and_its_mapped_array(tmp_path, signal_name):
    path = tmp_path / "a.npz"
    save_one(path.with_suffix(".npy"), MAPPED)
    path.with_suffix(".npy").rename(path)
    printed = run_python(
        f"""
        import os, signal, time, stridewise as sw
        path = {str(path)!r}
        x = sw.load(path, mmap=True)

        def has_opened_the_new_file(pid):
            folder = f"/proc/{{pid}}/fd"
            targets = (os.path.realpath(f"{{folder}}/{{name}}") for name in os.listdir(folder))
            return any(target.startswith(os.path.dirname(path)) for target in targets)

        if (child := os.fork()) == 0:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            try:  # Compressing 200 GB would take an hour.
                sw.save(path, dict(x=sw.broadcast_to(x, (100_000, x.size))), compress=True)
            except KeyboardInterrupt:
                os._exit(0)
            os._exit(1)
        while not has_opened_the_new_file(child):
            time.sleep(0.01)
        os.kill(child, signal.{signal_name})
        print(os.waitstatus_to_exitcode(os.wait()[1]), int(x[-1]))
    """,
        STRIDEWISE_DEVICE="local-sync",
    )
    assert printed.split() == ["0" if signal_name == "SIGINT" else "-9", str(MAPPED.size - 1)]
    assert list(tmp_path.iterdir()) == [path]
    assert_same(np.load(path), MAPPED)


def test_a_path_without_an_extension_gets_one_as_in_numpy(tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    ours.mkdir()
    theirs.mkdir()
    for name in ("a", "rate0.01", ".hidden"):
        sw.save(ours / name, [1])
        sw.save(ours / name, {"x": [2]})
        np.save(theirs / name, [1])
        np.savez(theirs / name, x=[2])
    assert sorted(os.listdir(ours)) == sorted(os.listdir(theirs))
    assert (peer_load(ours / "a.npy").tolist(), peer_load(ours / "a.npz").tolist()) == ([1], [2])
    sw.save(ours / "a", {"x": [3]}, metadata={})
    assert peer_load(ours / "a.safetensors").tolist() == [3]
    with pytest.raises(IsADirectoryError):
        sw.save(f"{ours}/", [1])


def test_permissions_and_links(tmp_path):
    real, link = tmp_path / "real.npy", tmp_path / "folder" / "link.npy"
    link.parent.mkdir()
    link.symlink_to("../real.npy")
    umask = os.umask(0o027)
    try:
        sw.save(link, [1])
        assert real.stat().st_mode & 0o777 == 0o640
        real.chmod(0o604)
        sw.save(link, [2])
    finally:
        os.umask(umask)
    assert (link.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o604)
    assert np.load(real).tolist() == [2]


def test_paths(tmp_path):
    for path in (str(tmp_path / "é 1.npy"), os.fsencode(tmp_path) + b"/\xff.npy"):
        sw.save(path, [3])
        assert sw.load(path).tolist() == np.load(path).tolist() == [3]
    (tmp_path / "folder.npy").mkdir()
    (tmp_path / "loop.npy").symlink_to("loop.npy")
    os.mkfifo(tmp_path / "pipe.npy")
    for call in (sw.load, sw.load_metadata, lambda path: sw.save(path, [1])):
        with pytest.raises(FileNotFoundError) as raised:
            call(tmp_path / "absent" / "a.npy")
        assert raised.value.filename == str(tmp_path / "absent" / "a.npy")
        for path, error, words in [
            (tmp_path / "folder.npy", IsADirectoryError, "folder.npy"),
            (tmp_path / "loop.npy", OSError, "symbolic links"),
            (tmp_path / "pipe.npy", ValueError, "not a regular file"),
            ("a\0.npy", ValueError, "null byte"),
            (3, TypeError, "a path or an open binary file, not int"),
        ]:
            with pytest.raises(error, match=words):
                call(path)


def test_not_within_a_fused_function(tmp_path):
    sw.save(tmp_path / "a.npy", [1.0])
    for body in (
        lambda x: x + sw.load(tmp_path / "a.npy"),
        lambda x: sw.save(tmp_path / "a.npy", x),
    ):
        with pytest.raises(RuntimeError, match="trac"):
            sw.fuse(body)(sw.ones(1))
