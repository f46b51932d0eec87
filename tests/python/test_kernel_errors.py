"""Bad kernel source: exact errors, limits, and mutated and generated programs."""

import math
import os
import random
import re

import numpy as np
import pytest

import stridewise as sw
from kernel_support import interpret, python_function, run
from support import assert_same, upload

# Set it to a few hundred for a long run.
EFFORT = int(os.environ.get("STRIDEWISE_TEST_FUZZ_EFFORT", "1"))


def call(source, grid=2):
    sw.kernel(source)(np.zeros(4, np.float32), np.zeros((4, 4), np.int32), 3, grid=grid)


# ^ marks the place of the error.
@pytest.mark.parametrize(
    ("body", "error", "cause"),
    [
        ("a = ^(1 +", ValueError, "this bracket is never closed"),
        ("a = 1 +^", ValueError, "expected an expression, not the end of the line"),
        ("é = ^1x", ValueError, "malformed number"),
        ("a = ^18446744073709551616", ValueError, "this integer does not fit 64 bits"),
        ("a = ^'text", ValueError, "this string is never closed"),
        ("a = ^{1}", ValueError, "'{' is not part of the kernel language"),
        ("a = ^[1]", ValueError, "a kernel has no lists"),
        ("^assert n", ValueError, "'assert' is not part of the kernel language"),
        ("if n:\n        a = 1\n      ^a = 2", ValueError, "the indentation matches that of no"),
        ("^break", ValueError, "'break' is outside any loop"),
        ("^x.shape = 1", ValueError, "only a name or an element of an array can be assigned"),
        ("a = ^b", ValueError, "'b' is not defined"),
        ("^sw.sum(x)", ValueError, "'sw.sum' is not available in a kernel"),
        ("if n: a = 1\n    x[0] = ^a", ValueError, "'a' has no value on some path to here"),
        ("r = x\n    if n: r = x[1:]\n    ^r[0] = 1", ValueError, "'r' is assigned in a branch"),
        ("^k(x, m, n)", ValueError, "'k' calls itself"),
        ("^sw.global_id(1)", ValueError, "sw.global_id: the grid has no axis 1"),
        ("^m[0, 0] = x[0]", TypeError, "writing float32 to 'm', which is int32, could lose"),
        ("^m[0, 0] = 0.5", TypeError, "writing float to 'm'"),
        ("^x[0] = x[0] * m[0, 0]", TypeError, "writing float64 to 'x'"),
        ("^m[0, 0] = 2**31", OverflowError, "the integer 2147483648 does not fit int32"),
        ("a = 2^**70", OverflowError, "this integer does not fit 64 bits"),
        ("a = m[0, 0]\n    ^a /= 2", TypeError, "'a' is int32 and cannot take a value of type"),
        ("a = x[0] ^& 1", TypeError, "bitwise_and: not defined for float32"),
        ("a = ^n or 1", TypeError, "outside a condition, 'and' and 'or' take bools, not int"),
        ("a = ^x + 1", TypeError, "expected a number, not an array of rank 1"),
        ("a = ^x[0.0]", TypeError, "an index must be an integer, not float"),
        ("a = ^x[0, 0]", TypeError, "too many indices for 'x'"),
        ("a = ^x.shape[1]", IndexError, "the index is out of range for a tuple of 1"),
        ("a = ^x[::n]", ValueError, "the step of a slice must be a 32-bit constant"),
        ("^m[0] = 1", TypeError, "a kernel writes single elements"),
        ("^a, b = x.shape", TypeError, "expected a tuple of 2 to unpack, not one of 1"),
        ("for a in ^n: pass", TypeError, "a for loop runs over a range or an array of rank 1"),
        ("x[0] = 2 ^** -n", ValueError, "an int to a negative power is no int"),
        ("^math.fmod(1j, 2)", TypeError, "math.fmod takes real numbers"),
        ("^sw.private_array(2, sw.int8, 0.5)", TypeError, "an array of int8 cannot be filled with"),
        ("^sw.local_array(2, int, sw.local_id(0))", ValueError, "the fill of a local array must"),
        ("a = 0.1\n    if ^n: a = sw.float16(1)", TypeError, "a variable is float16 on one path"),
        ("a = 1e5\n    if ^n: a = sw.float16(1)", TypeError, "a variable is float16 on one path"),
        ("a = 2049\n    if ^n: a = sw.float16(1)", TypeError, "a variable is float16 on one path"),
        ("a = 300\n    if ^n: a = sw.int8(1)", OverflowError, "the integer 300 does not fit int8"),
        ("for a in ^range(0, 1, n - 3): pass", ValueError, "the step of a range is 0"),
        ("^sw.private_array(n, int)", TypeError, "each size of the shape must be a constant"),
        ("^sw.private_array(999, int)", ValueError, "private arrays exceed the limit of 4096"),
        ("^sw.atomic_add(sw.local_array(1, sw.int8), 0, 1)", TypeError, "atomics need 32- or 64"),
        ("return ^1", TypeError, "a kernel returns nothing"),
    ],
)
def test_errors_give_line_column_and_cause(body, error, cause):
    source = f"def k(x, m, n):\n    {body}\n"
    before = source[: source.index("^")].split("\n")
    place = f"line {len(before)}, column {len(before[-1]) + 1}"
    with pytest.raises(error, match=re.escape(f"{place}: {cause}")):
        call(source.replace("^", ""))


def chain(count, body):
    helpers = [f"def f{i + 1}(a): return {body.replace('f', f'f{i}')}" for i in range(count)]
    return "\n".join(["def f0(a): return a", *helpers, f"def k(x, m, n): x[0] = f{count}(x[0])"])


LARGE = {
    "bytes": ("#" * 2**18 + "\n", "the limit is 262144"),
    "brackets": (f"A = {'(' * 9999}1{')' * 9999}", "nesting exceeds the limit of 100"),
    "signs": (f"A = {'-' * 9999}1", "nesting exceeds the limit of 100"),
    "nots": (f"A = {'not ' * 9999}1", "nesting exceeds the limit of 100"),
    "terms": (f"A = 1{'+1' * 9999}", "nesting exceeds the limit of 100"),
    "powers": (f"A = 1{'**1' * 9999}", "nesting exceeds the limit of 100"),
    "attributes": (f"A = a{'.a' * 9999}", "nesting exceeds the limit of 100"),
    "blocks": ("def k():\n" + "".join(" " * i + "if 1:\n" for i in range(1, 200)), "limit of 100"),
    "elifs": ("def k():\n if 1: pass\n" + " elif 1: pass\n" * 9999, "limit of 100"),
    "names": ("def k():\n" + "".join(f" a{i} = 0\n" for i in range(9999)), "at most 1000 names"),
    "links": (f"def k(x, m, n): n{' <= n' * 9999}", "nesting exceeds the limit of 200"),
    "guards": ("def k(x, m, n):\n" + " if x[0]: return\n" * 9999, "limit of 200"),
    "depth": (chain(999, "f(a)"), "nesting exceeds the limit of 200"),
    "doubling": (chain(40, "f(a) + f(a)"), "exceeds the limit of 50000 steps"),
    "cycle": ("A = B\nB = A\ndef k(x, m, n): x[0] = A", "depends on itself"),
}


@pytest.mark.parametrize("name", LARGE)
def test_source_past_the_limits_is_refused(name):
    source, cause = LARGE[name]
    with pytest.raises(ValueError, match=cause):
        call(source)


SEED = '''
import math
SIZE = 2 * (3 + 1)
def clamp(a, low=0.0, high=1e3):
    """Limits a."""
    if a < low: return low, False
    return min(a, high), True
def k(x, m, n):
    i = sw.global_id(0)  # the item
    tile = sw.local_array((SIZE, 2), x.dtype, 0)
    own = sw.private_array(3, sw.int32, fill=0)
    total = count = 0
    for j in range(n - 1, -1, -1):
        row = m[j, 1::2]
        if row[0] > 0x1F and not 0 <= j < len(row) or j == -1:
            continue
        elif m.shape[1] % 2:
            break
        total += x[j] ** 2 / math.sqrt(j + 1.5)
        own[j % 3] ^= row[-1] << 2
    tile[sw.local_id(0) % SIZE, 0], fits = clamp(total, high=2)
    sw.barrier()
    while count < 3:
        count += 1
    sw.atomic_add(m, (i, 0), own[0] if fits else int(abs(1j * tile[0][1])))
'''
TOKEN = re.compile(r"\w+|\n *|[^\w\s]+| ")
EXTRAS = "9223372036854775807 -9223372036854775808 18446744073709551615 1e999 \\ ' \t \r é ... None"


def test_math_has_only_pythons_names():
    def is_available(name):
        try:
            call(f"def f(x, m, n):\n    {name}")
        except ValueError as error:
            assert "is not available in a kernel" in str(error)
            return False
        return True

    for name in sw._core._ops:
        expected = hasattr(math, name) and is_available(f"sw.{name}") and name != "remainder"
        assert is_available(f"math.{name}") == expected, name


@pytest.mark.parametrize("keyword", ["grid", "workgroup"])
@pytest.mark.parametrize("size", [4.0, (2.0,), "4"])
def test_sizes_that_are_no_integers_are_named(keyword, size):
    with pytest.raises(TypeError, match=f"idle: {keyword}: .*integer"):
        sw.kernel("def idle(x): pass")(sw.zeros(4), **{"grid": 4, keyword: size})


@pytest.mark.parametrize("name", ["local-sync", "local-task"])
def test_a_cpu_has_the_local_memory_that_it_reports(name):
    limit = sw.Device(name).properties["max_local_memory_bytes"]
    assert limit == 2**20
    source = "def f(x):\n    x[0] = sw.local_array({}, sw.uint8, 7)[-1]"
    x = sw.zeros(1, sw.uint8, device=name)
    sw.kernel(source.format(limit))(x, grid=1)
    assert x.tolist() == [7]
    with pytest.raises(ValueError, match=f"limit of {limit}"):
        sw.kernel(source.format(limit + 1))(x, grid=1)


def test_mutated_source_is_compiled_or_refused(request):
    """The grid is empty, since a mutant may never end."""
    generator = random.Random(request.config.getoption("--seed"))
    tokens = TOKEN.findall(SEED)
    words = [*dict.fromkeys(tokens), *EXTRAS.split(" ")]
    call(SEED)
    compiled = 0
    for _ in range(3000 * EFFORT):
        mutant = list(tokens)
        for _ in range(generator.randint(1, 3)):
            at = generator.randrange(len(mutant))
            alike = [w for w in words if w[0].isalnum() == mutant[at][0].isalnum()]
            new = generator.choice([[], [mutant[at]] * 2, *([generator.choice(alike)],) * 6])
            mutant[at : at + 1] = new
        try:
            call("".join(mutant), grid=0)
            compiled += 1
        except (ValueError, TypeError, IndexError, OverflowError) as error:
            assert re.search(r"line \d+, column \d+|arguments, not|no function", str(error))
    assert compiled > 100 * EFFORT


class Program:
    """A random kernel on small ints, whose indexes are near the ends of their arrays."""

    def __init__(self, generator):
        self.random = generator
        self.names = ["i", "n", "a", "b", "c"]

    def number(self, depth, calls):
        choose = self.random.choice
        if depth == 0:
            return choose([*self.names, str(self.random.randint(-3, 9)), "len(x)"])
        p, q = self.number(depth - 1, calls), self.number(self.random.randrange(depth), calls)
        k = self.random.randint(1, 9)
        forms = [f"({p} {choose('+-+-*&|^')} {q})", f"({p} {choose(['//', '%', '>>'])} {k})"] * 2
        forms += [f"{choose(['min', 'max'])}({p}, {q})", f"abs({p})", f"len(x[{p}:{q}])"]
        forms += [f"({p} if {self.condition(depth - 1, calls)} else {q})", f"int(x[{p} % {k}])"]
        forms += [f"(int(x[{p}]) if {choose([-9, 0])} <= {p} < {choose([9, 9, 9, 10])} else 0)"]
        return choose(forms + [f"helper(x, {p}, {q})"] * calls)

    def condition(self, depth, calls):
        p, q = self.number(depth, calls), self.number(0, calls)
        test = f"{p} {self.random.choice(['<', '<=', '>', '>=', '==', '!='])} {q}"
        if depth == 0 or self.random.random() < 0.6:
            return test
        joint = self.random.choice(["and", "or", "and not"])
        return f"({test} {joint} {self.condition(depth - 1, calls)})"

    def block(self, depth, in_loop, calls):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            lines += self.statement(depth, in_loop, calls)
        if depth < 3 and self.random.random() < 0.3:
            result = "" if calls else f" {self.number(1, calls)}"
            lines.append(self.random.choice([f"return{result}", *["break", "continue"] * in_loop]))
        return [f" {line}" for line in lines]

    def statement(self, depth, in_loop, calls):
        kind, name = self.random.randrange(7 if depth else 3), self.random.choice("abc")
        if kind == 0 and calls:
            return [f"out[i, {self.random.randrange(3)}] += {self.number(2, calls)}"]
        if kind < 3:
            return [
                f"{name} = {self.random.choice(['', f'{name} + '])}{self.number(1, calls)} % 23"
            ]
        test = self.condition(1, calls)
        if kind < 5:
            lines = [f"if {test}:", *self.block(depth - 1, in_loop, calls)]
            return lines + (["else:", *self.block(depth - 1, in_loop, calls)] if kind == 4 else [])
        body = self.block(depth - 1, True, calls)
        if kind == 5:
            bounds = f"{self.number(0, calls)} % 7, {self.number(0, calls)} % 9"
            return [f"for {name} in range({bounds}, {self.random.choice([1, 1, 2, -1])}):", *body]
        return [f"t{depth} = 0", f"while t{depth} < 4 and {test}:", f" t{depth} += 1", *body]

    def text(self):
        helper = ["def helper(x, a, b):", " i = n = c = 2", *self.block(2, False, 0), " return a"]
        kernel = ["def k(x, out, n):", " i = sw.global_id(0)", " a, b, c = i - 4, 3, n"]
        # With a barrier, the work-items that fill up the workgroup run too.
        kernel += [" sw.barrier()"] * self.random.randrange(2)
        if self.random.random() < 0.3:
            kernel += [" y, x = x, sw.private_array(9, int)", " for j in range(9): x[j] = y[j]"]
        kernel += [*self.block(3, False, 1), *self.block(3, False, 1)]
        return "\n".join([*helper, *kernel, " out[i, 3] = a + 100 * b + 10000 * c\n"])


def test_random_programs_do_what_python_does(device, rng, rounds):
    for _ in rounds((30 if device.name.startswith("local-") else 5) * EFFORT):
        source = Program(random.Random(int(rng.integers(2**62)))).text()
        x, expected, n = rng.integers(-5, 12, 9), np.zeros((20, 4), np.int64), int(rng.integers(9))
        arguments = upload(x, device), upload(expected, device), n
        try:
            interpret(python_function(source), x, expected, n, grid=20)
        except IndexError:
            with pytest.raises(IndexError, match="out of range"):
                run(sw.kernel(source), *arguments, grid=20)
        else:
            run(sw.kernel(source), *arguments, grid=20)
            assert_same(arguments[1], expected, source)
