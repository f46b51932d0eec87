"""Finds the names that a code object uses, and what it does with each value.

Only a few patterns are recognised, so that `cfg["lr"]` does not depend on the rest of `cfg`. All
else counts as a use of the whole value, which is always safe, so new opcodes need no attention.
"""

import dis
import enum
import weakref
from collections import defaultdict
from collections.abc import Sequence
from types import CodeType
from typing import NamedTuple

# The first line of a code object, and the offset of a call within it.
type CallSite = tuple[int, int]


class Access(enum.Enum):
    WHOLE = enum.auto()
    STORE = enum.auto()  # The value is replaced, and not looked into.
    APPEND = enum.auto()  # `value.append`
    METADATA = enum.auto()  # `value.shape` and the like
    ARGUMENT = enum.auto()  # The value goes straight into a call.


class Use(NamedTuple):
    """An access to `value[keys[0]][keys[1]]...`."""

    access: Access
    keys: tuple[object, ...] = ()
    # Of an argument. The position leaves out any `self`, and is None for a keyword.
    site: CallSite | None = None
    position: int | None = None


ANY_KEY = object()  # For a subscript that is a variable.
WHOLE, STORE = Use(Access.WHOLE), Use(Access.STORE)

_METADATA = frozenset({"shape", "dtype", "ndim", "size"})
_CONSTANT_LOADS = frozenset({"LOAD_CONST", "LOAD_SMALL_INT"})
_GLOBAL_LOADS = frozenset({"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"})
_VARIABLE_LOADS = ("LOAD_FAST", "LOAD_FAST_BORROW", "LOAD_FAST_CHECK", "LOAD_DEREF")
_KEY_LOADS = frozenset({*_CONSTANT_LOADS, *_VARIABLE_LOADS})
_PURE_PUSHES = frozenset({*_KEY_LOADS, "LOAD_GLOBAL", "PUSH_NULL"})
_VARIABLE_OPCODES = frozenset({*dis.haslocal, *dis.hasfree})
_JUMPS = frozenset({*dis.hasjrel, *dis.hasjabs})
_LONGEST_ARGUMENT_LIST = 64  # In instructions. It keeps the analysis linear.


class Names:
    """What one code object names, apart from the code that is nested in it."""

    def __init__(self, code: CodeType) -> None:
        self.globals: defaultdict[str, set[Use]] = defaultdict(set)
        self.variables: defaultdict[str, set[Use]] = defaultdict(set)
        # Of any object: which one is only known when the code runs.
        self.attributes: defaultdict[str, set[Use]] = defaultdict(set)
        self.stored: set[str] = set()
        self.imports: list[str] = []  # With a dot in front for each level of a relative import.
        # The string literals that are second arguments, as in getattr(x, "name").
        self.name_arguments: dict[CallSite, str] = {}
        self.reads_any_attribute = False
        self.compares = False

        self._line = code.co_firstlineno
        self._constants = code.co_consts
        instructions = [
            each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"
        ]
        for index in range(len(instructions)):
            self._note(instructions, index)

    def _note(self, code: Sequence[dis.Instruction], index: int) -> None:
        opname, name = code[index].opname, code[index].argval
        if opname in _GLOBAL_LOADS:
            self.globals[name].add(self._use(code, index + 1))
        elif opname in ("STORE_GLOBAL", "DELETE_GLOBAL"):
            self._store(self.globals, name)
        elif opname in ("STORE_ATTR", "DELETE_ATTR"):
            self._store(self.attributes, name)
        elif opname in ("STORE_DEREF", "DELETE_DEREF"):
            self._store(self.variables, name)
        elif opname in _VARIABLE_LOADS:
            self.variables[name].add(self._use(code, index + 1))
        elif code[index].opcode in _VARIABLE_OPCODES and opname != "STORE_FAST":
            self._note_variables(code, index)
        elif opname == "CONTAINS_OP" or (opname == "COMPARE_OP" and name in ("==", "!=")):
            self.compares = True
        elif opname == "IMPORT_NAME":
            self.imports.append("." * code[index - 2].argval + name)
        elif opname == "MATCH_CLASS" or (opname == "LOAD_ATTR" and name == "__dict__"):
            self.reads_any_attribute = True
        elif code[index].opcode in dis.hasname:
            self.attributes[name].add(self._use(code, index + 1))
        elif opname == "LOAD_CONST" and isinstance(name, str) and name.isidentifier():
            call = self._consumer(code, index + 1)
            # A jump lands after the literal if it is only one of several, as in `a or "b"`.
            if call is not None and call[1] == 1 and not code[index + 1].is_jump_target:
                self.name_arguments[call[0]] = name

    def _store(self, table: defaultdict[str, set[Use]], name: str) -> None:
        table[name].add(STORE)
        self.stored.add(name)

    def _note_variables(self, code: Sequence[dis.Instruction], index: int) -> None:
        """Python 3.13 has instructions with two variables, of which the second ends on top."""
        names = code[index].argval
        *others, last = (names,) if isinstance(names, str) else names
        for name in others:
            self.variables[name].add(WHOLE)
        ends_with_load = bool(others) and code[index].opname.endswith(_VARIABLE_LOADS)
        self.variables[last].add(self._use(code, index + 1) if ends_with_load else WHOLE)

    def _use(self, code: Sequence[dis.Instruction], index: int) -> Use:
        """What the instructions from `index` on do with the value on top of the stack."""
        keys: tuple[object, ...] = ()
        while code[index].opname in _KEY_LOADS:
            is_constant = code[index].opname in _CONSTANT_LOADS
            key, following = code[index].argval if is_constant else ANY_KEY, code[index + 1]
            if following.opname == "STORE_SUBSCR":
                return Use(Access.STORE, (*keys, key))
            if following.opname != "BINARY_SUBSCR" and following.argrepr != "[]":
                break
            keys, index = (*keys, key), index + 2
        if code[index].opname == "LOAD_ATTR":
            if code[index].argval == "append":
                return Use(Access.APPEND, keys)
            if code[index].argval in _METADATA:
                return Use(Access.METADATA, keys)
        call = self._consumer(code, index)
        return Use(Access.WHOLE, keys) if call is None else Use(Access.ARGUMENT, keys, *call)

    def _consumer(
        self, code: Sequence[dis.Instruction], index: int
    ) -> tuple[CallSite, int | None] | None:
        """The call that takes the top of the stack as it is, and its position there."""
        above = keywords = 0
        for at in range(index, min(index + _LONGEST_ARGUMENT_LIST, len(code))):
            instruction = code[at]
            opname = instruction.opname
            if opname == "KW_NAMES":  # Python 3.12. Later ones push the names for CALL_KW.
                keywords = len(self._constants[instruction.arg or 0])
                continue
            if opname in ("CALL", "CALL_KW"):
                later = above - (opname == "CALL_KW")
                keywords = len(code[at - 1].argval) if opname == "CALL_KW" else keywords
                if later < instruction.argval:
                    position = instruction.argval - 1 - later if later >= keywords else None
                    return (self._line, instruction.offset), position
                keywords = 0
            if instruction.opcode in _JUMPS or opname in ("COPY", "SWAP"):
                return None
            if above == 0 and opname not in _PURE_PUSHES:
                return None
            above += dis.stack_effect(instruction.opcode, instruction.arg)
            if above <= 0:
                return None
        return None


_analysed: weakref.WeakKeyDictionary[CodeType, Names] = weakref.WeakKeyDictionary()


def names_in(code: CodeType) -> Names:
    names = _analysed.get(code)
    if names is None:
        names = _analysed[code] = Names(code)
    return names


def uses_of_parameter(code: CodeType, position: int) -> set[Use]:
    if position >= code.co_argcount:
        return {WHOLE}
    return names_in(code).variables.get(code.co_varnames[position], set())
