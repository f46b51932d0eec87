"""A file with every construct of docs/program-format.md, and a way to edit its JSON.

version_1.stridewise is what `members` gave in the first release that saved programs. It is never
made again: a new construct gets a file of its own.
"""

import io
import json
import struct
from pathlib import Path

import numpy as np

import stridewise as sw

VERSION_1 = Path(__file__).with_name("version_1.stridewise")
KEY = "stridewise.programs"
TABLE = np.arange(24, dtype=np.float32).reshape(4, 6) - 10
PAYLOAD = struct.unpack("<d", struct.pack("<Q", 0xFFF8_0000_0000_0123))[0]
SHIFT = """
def shift(x, by, out):
    i = sw.global_id(0)
    out[i] = x[i, 0] + by
"""


def instruction(op, result=None, kind="float32", **arguments):
    return {"op": op, "arguments": arguments, "results": [[result, kind]] if result else []}


# What a program that is exported from C may hold besides: x.T twice over, x's first row, and the
# bits of its second.
FROM_C = {
    "name": "views",
    "structure": "",
    "parameters": [{"name": "x", "dtype": "float32", "shape": ["n", 2], "value": "x"}],
    "instructions": [
        instruction("view.transpose", "t", x="x", axes=[1, 0]),
        instruction("extent", "n", "size", x="t", axis=1),
        instruction("expect_equal", a="n", b={"size": "n"}),
        instruction("view.broadcast", "b", x="t", shape=[2, 2, "n"]),
        instruction("allocate", "new", shape=[2, 2, "n"], dtype={"dtype": "float32"}),
        instruction("expect_disjoint", a="new", b="x"),
        instruction("assign", "written", x="b") | {"destinations": ["new"]},
        instruction("view.reshape", "flat", x="new", shape=[-1]),
        instruction("number", "zero", "size", x=0),
        instruction("view.select", "row", x="x", axis=0, index="zero"),
        instruction("snapshot", "copy", x="row"),
        instruction("ones", "one", "int32", shape=[], dtype={"dtype": "int32"}),
        instruction("view.indices", "checked", "int32", x="x", indices=["one"]),
        instruction("view.index", "second", x="x", indices=["checked"]),
        instruction("view.dtype", "bits", "int32", x="second", dtype={"dtype": "int32"}),
    ],
    "results": [{"name": "", "value": value} for value in ("flat", "copy", "bits")],
}


def members():
    shift = sw.kernel(SHIFT)
    table = sw.asarray(TABLE, copy=True)
    columns, backwards = table.T, table[::-1, 1]
    history = sw.zeros(5, sw.int32)
    older, newer = history[:-1], history[1:]
    constant = sw.broadcast_to(sw.asarray([1 + 2j]), (2,))

    def sizes(x, rate, count):
        n = x.shape[0]
        tail = x[1:]
        out = sw.empty(n, sw.float32)
        shift(x, rate, out, grid=n)
        return {
            "product": x @ table @ columns + backwards,
            "pairs": sw.reshape(tail, (tail.shape[0] * 2, 2)).T,
            "last": x[n - 1],
            "ramp": sw.arange(count + n, dtype=sw.int32),
            "padded": sw.pad(x, ((0, count), (1, 0))),
            "joined": sw.concat([x, table[:, :4]])[:, sw.asarray([3, 0])],
            "places": sw.searchsorted(table[0], x[:, 0], side="right"),
            "shifted": out,
            "numbers": (n // 2, rate / n, 7),
        }

    def numbers(u):
        floats = [sw.full((), value, sw.float64) for value in (-0.0, PAYLOAD, 5e-324, -np.inf)]
        kinds = [sw.full((), value) for value in (1, 1.0, True)]
        return u + (2**64 - 2), sw.stack(floats), constant * (0.5 - 1j), *kinds

    def push(value):
        older[...] = newer
        history[-1] = value

    def collatz(start, rounds):
        def advance(state):
            n, steps = state
            return sw.cond(n % 2 == 0, lambda: n // 2, lambda: 3 * n + 1), steps + 1

        def add_steps(i, total):
            first = start + sw.astype(i, sw.int32)
            return sw.while_loop(lambda state: state[0] != 1, advance, (first, total))[1]

        return sw.fori_loop(0, rounds, add_steps, sw.zeros((), sw.int32))

    member = {"name": None, "program": FROM_C}
    from_c = {"version": 1, "arrays": [], "kernels": [], "members": [member]}
    scalar = sw.Spec((), sw.int32)
    return {
        "sizes": sw.export(sizes, sw.Spec(("n", 4), sw.float32), float, int),
        "numbers": sw.export(numbers, sw.Spec((), sw.uint64)),
        "push": sw.export(push, scalar),
        "collatz": sw.export(collatz, scalar, int),
        "views": sw.load(io.BytesIO(join({}, from_c, b""))),
        "history": history,
        "constant": constant,
    }


def split(data):
    """A file's header, with its programs' JSON apart, and the bytes of its tensors."""
    end = 8 + struct.unpack_from("<Q", data)[0]
    header = json.loads(data[8:end])
    return header, json.loads(header["__metadata__"][KEY]), data[end:]


def join(header, description, tensors):
    text = description if isinstance(description, str) else json.dumps(description)
    start = json.dumps(header | {"__metadata__": {KEY: text}}).encode()
    return struct.pack("<Q", len(start)) + start + tensors
