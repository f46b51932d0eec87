"""load and save on open files, against what NumPy and safetensors do with the same ones."""

import gzip
import io
import os
import zipfile

import numpy as np
import pytest
import safetensors.numpy

import stridewise as sw
from support import assert_same

ARRAYS = {"x": np.arange(100_000, dtype=np.int32).reshape(4, -1), "y": np.ones(3, np.float32)}


class Trickle(io.RawIOBase):
    """A raw file that cannot seek, and moves at most 1,000 bytes at a time."""

    def __init__(self, data=b""):
        self.inner = io.BytesIO(data)

    def readinto(self, target):
        return self.inner.readinto(memoryview(target)[:1000])

    def write(self, data):
        return self.inner.write(data[:1000])


def assert_arrays(loaded):
    assert sorted(loaded) == list(ARRAYS)
    for name, values in ARRAYS.items():
        assert_same(loaded[name], values)


def saved(save, *arguments, **keywords):
    file = io.BytesIO()
    save(file, *arguments, **keywords)
    return file.getvalue()


@pytest.mark.parametrize("opener", [open, gzip.open], ids=["plain", "gzip"])
def test_arrays_follow_each_other(tmp_path, opener):
    arrays = [ARRAYS["x"].T, np.zeros(0), np.array(1.5), ARRAYS["y"]]
    for name, save, load in [("ours", sw.save, np.load), ("theirs", np.save, sw.load)]:
        for values in arrays:
            with opener(tmp_path / name, "ab") as file:
                save(file, values)
        with opener(tmp_path / name, "rb") as file:
            for values in arrays:
                assert_same(load(file), values)
            with pytest.raises(EOFError):
                load(file)


@pytest.mark.parametrize("start", [b"", b"what came before"])
@pytest.mark.parametrize("compress", [False, True])
def test_npz_both_ways(device, compress, start):
    ours, theirs = io.BytesIO(), io.BytesIO()
    for file in (ours, theirs):
        file.write(start)
    sw.save(ours, ARRAYS, compress=compress)
    (np.savez_compressed if compress else np.savez)(theirs, **ARRAYS)
    assert zipfile.ZipFile(ours).testzip() is None
    for file in (ours, theirs):
        file.seek(len(start))
        assert_arrays(np.load(file))
        file.seek(len(start))
        loaded = sw.load(file, device=device, mmap=True)
        assert (loaded["x"].device, file.read()) == (device, b"")
        assert_arrays(loaded)


def test_safetensors_both_ways():
    file = io.BytesIO(safetensors.numpy.save(ARRAYS, {"step": "7"}))
    assert (sw.load_metadata(file), file.tell()) == ({"step": "7"}, 0)
    assert_arrays(sw.load(file))
    assert_arrays(safetensors.numpy.load(saved(sw.save, ARRAYS, metadata={})))


def test_the_name_of_an_open_file_tells_the_format(tmp_path):
    for name, load in [("a.safetensors", safetensors.numpy.load_file), ("a.bin", np.load)]:
        with (tmp_path / name).open("wb") as file:
            sw.save(file, ARRAYS)
        assert_arrays(load(tmp_path / name))
    with open(os.open(tmp_path / "a.bin", os.O_RDONLY), "rb") as file:  # Its name is a number.
        assert_arrays(sw.load(file))


def test_files_that_cannot_seek():
    file = Trickle()
    sw.save(file, ARRAYS, compress=True)
    assert_arrays(np.load(io.BytesIO(file.inner.getvalue())))
    assert_arrays(sw.load(Trickle(saved(np.savez, **ARRAYS))))
    one = saved(np.save, ARRAYS["y"])
    assert_same(sw.load(Trickle(one)), ARRAYS["y"])
    with pytest.raises(ValueError, match="more data follows"):
        sw.load(Trickle(one + one))


def test_a_file_may_give_few_bytes_and_keep_those_it_gets():
    class Stingy(io.BytesIO):
        def read(self, size):
            return super().read(min(size, 10_000))

    class Pieces(list):
        write = list.append

    pieces = Pieces()
    sw.save(pieces, ARRAYS["x"][:, ::-1])
    assert_same(sw.load(Stingy(b"".join(pieces))), ARRAYS["x"][:, ::-1])


def test_the_files_exception_is_raised():
    class Broken(io.BytesIO):
        def read(self, *_):
            raise ConnectionResetError("gone")

        write = read

    for call in (sw.load, sw.load_metadata, lambda file: sw.save(file, [1])):
        with pytest.raises(ConnectionResetError, match="gone"):
            call(Broken(b"bytes"))
        with pytest.raises(TypeError, match="binary mode"):
            call(io.StringIO("text"))


def test_refusals(tmp_path):
    (tmp_path / "a.npy").write_bytes(saved(np.save, ARRAYS["y"])[:-1])
    with (tmp_path / "a.npy").open("rb") as file:
        with pytest.raises(ValueError, match=r"a\.npy': the data is truncated"):
            sw.load(file)
        with pytest.raises(io.UnsupportedOperation):
            sw.save(file, [1])
    with pytest.raises(ValueError, match="closed file"):
        sw.load(file)
    file = io.BytesIO()
    with pytest.raises(TypeError, match="cannot hold bfloat16"):
        sw.save(file, {"x": [1], "y": sw.ones(1, sw.bfloat16)})
    assert file.getvalue() == b""
    with pytest.raises(TypeError, match="a path or an open binary file, not Array"):
        sw.save(sw.ones(1), "a.npy")


def test_consecutive_arrays_are_read_without_going_to_the_end():
    class Counted(io.BytesIO):
        seeks_to_end = 0

        def seek(self, offset, whence=io.SEEK_SET):
            self.seeks_to_end += whence == io.SEEK_END
            return super().seek(offset, whence)

    file = Counted()
    for i in range(3):
        np.save(file, np.full(4, i))
    file.seek(0)
    assert [sw.load(file).tolist() for _ in range(3)] == [[i] * 4 for i in range(3)]
    assert file.seeks_to_end == 0
