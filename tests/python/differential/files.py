import io
import tempfile
from pathlib import Path

import numpy as np

from differential import MATRICES, VECTORS, Row

TABLE = ["a,b,c", "1, 2.5,3 # first", "", "# none", "4,nan,6e1", "7,8,9"]


def archived(save, *args, **kwargs):
    """What NumPy finds in the file."""
    with tempfile.TemporaryDirectory() as folder:
        save(Path(folder, "a.b"), *args, **kwargs)
        with np.load(Path(folder, "a.b.npz")) as archive:
            return [(name, x.shape, x.tobytes()) for name, x in sorted(archive.items())]


def read(xp, contents, *args, **kwargs):
    with tempfile.NamedTemporaryFile() as file:
        file.write(contents)
        file.flush()
        return xp.fromfile(file.name, *args, **kwargs)


def written(xp, stream, *args, **kwargs):
    xp.savetxt(stream, *args, **kwargs)
    return stream.getvalue()


def reloaded(xp):
    stream = io.BytesIO()
    xp.save(stream, xp.eye(2))
    stream.seek(0)
    return xp.load(stream)


ROWS = [
    Row("save load", reloaded, fused=False),
    Row("savez", lambda xp, x, y: archived(xp.savez, x, [1], y=y), fused=False),
    Row("savez_compressed", lambda xp, x: archived(xp.savez_compressed, x=x), VECTORS, fused=False),
    Row("fromstring", lambda xp: xp.fromstring("1, 2.5 ,3,", sep=","), fused=False),
    Row("fromstring", lambda xp: xp.fromstring(" 1\n2  3", int, 2, sep=" "), fused=False),
    Row("fromfile", lambda xp: read(xp, bytes(range(9)), xp.int16, offset=2), fused=False),
    Row(
        "fromfile",
        lambda xp: [read(xp, bytes(range(9)), "int32", n) for n in (0, 1, 5)],
        fused=False,
    ),
    Row("fromfile", lambda xp: read(xp, b"1;2", sep=";"), fused=False),
    Row(
        "loadtxt", lambda xp: xp.loadtxt(TABLE, delimiter=",", skiprows=1, max_rows=2), fused=False
    ),
    Row(
        "loadtxt",
        lambda xp: xp.loadtxt(TABLE[1:], delimiter=",", usecols=(-1, 0), unpack=True),
        fused=False,
    ),
    Row(
        "loadtxt", lambda xp: [xp.loadtxt(["1", "2"], int, ndmin=n) for n in range(3)], fused=False
    ),
    Row("loadtxt", lambda xp: xp.loadtxt(io.StringIO("1 abc"), converters={1: len}), fused=False),
    Row("loadtxt", lambda xp: xp.loadtxt(["1 2", "3"]), raises=True),
    Row("loadtxt", lambda xp: xp.loadtxt(TABLE, delimiter=","), raises=True),
    Row("savetxt", lambda xp, x: written(xp, io.StringIO(), x), fused=False),
    Row(
        "savetxt",
        lambda xp, x: written(xp, io.BytesIO(), x, "%.2f", ",", header="a\nb"),
        MATRICES,
        fused=False,
    ),
    Row("loadtxt", lambda xp: xp.loadtxt(["1 22"], converters={-1: len}), fused=False),
    Row("loadtxt", lambda xp: xp.loadtxt(["1 2"], converters={2: len}), raises=True),
    Row("loadtxt", lambda xp: xp.loadtxt(["1 2"], ndmin=3), raises=True),
    Row("fromfile", lambda xp: read(xp, b"1;2", sep=";", offset=2), raises=True),
]
