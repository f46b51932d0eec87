"""Reads the declarations of stridewise.h and of the headers that it includes.

It knows only the few forms that those headers use, and fails on any other.
"""

import re
from dataclasses import dataclass
from pathlib import Path

HEADERS = Path(__file__).parents[2] / "include"


@dataclass(frozen=True)
class Constant:
    name: str
    value: str


@dataclass(frozen=True)
class Signature:
    result: str
    parameters: "list[Variable]"


@dataclass(frozen=True)
class Variable:
    name: str
    type: str | Signature  # A signature stands for a pointer to such a function.


@dataclass(frozen=True)
class Typedef:
    variable: Variable


@dataclass(frozen=True)
class Struct:
    name: str
    fields: list[Variable]  # An opaque struct has none.


@dataclass(frozen=True)
class Function:
    name: str
    signature: Signature


type Declaration = Typedef | Struct | Function


def included_code() -> list[str]:
    """The text of each header, without its comments."""
    umbrella = (HEADERS / "stridewise/stridewise.h").read_text(encoding="utf-8")
    names = re.findall(r'^#include "(.*)"', umbrella, re.MULTILINE)
    texts = [(HEADERS / name).read_text(encoding="utf-8") for name in names]
    return [re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL) for text in texts]


def read_constants() -> list[Constant]:
    defined = re.findall(r"^#define (SW_\w+) +(\S.*?) *$", "".join(included_code()), re.MULTILINE)
    attributes = ("SW_API", "SW_CALL", "SW_EXPORT")
    return [Constant(name, value) for name, value in defined if name not in attributes]


def read_dtypes() -> list[str]:
    """The names of the dtypes' macros."""
    return [c.name for c in read_constants() if c.value.startswith("SW_DTYPE(")]


def parse_signature(result: str, parameters: str) -> Signature:
    texts = [] if parameters == "void" else parameters.split(", ")
    return Signature(result, [parse_variable(text) for text in texts])


def parse_variable(text: str) -> Variable:
    if match := re.fullmatch(r"(.*)\(SW_CALL\* (\w+)\)\((.*)\)", text):
        return Variable(match[2], parse_signature(match[1], match[3]))
    if match := re.fullmatch(r"([\w* ]+) (\w+)", text):
        return Variable(match[2], match[1])
    raise ValueError(f"cannot read '{text}'")


def parse_declaration(text: str) -> Declaration:
    if match := re.fullmatch(r"SW_API (.*) SW_CALL (\w+)\((.*)\)", text):
        return Function(match[2], parse_signature(match[1], match[3]))
    if match := re.fullmatch(r"typedef struct (\w+) \{ (.*); \} \1", text):
        return Struct(match[1], [parse_variable(field) for field in match[2].split("; ")])
    if match := re.fullmatch(r"typedef struct (\w+) \1|struct (\w+)", text):
        return Struct(match[1] or match[2], [])
    if text.startswith("typedef "):
        return Typedef(parse_variable(text.removeprefix("typedef ")))
    raise ValueError(f"cannot read '{text}'")


def read_declarations() -> list[Declaration]:
    code = re.sub(r"#ifdef __cplusplus.*?#endif", "", "".join(included_code()), flags=re.DOTALL)
    code = " ".join(re.sub(r"^#.*", "", code, flags=re.MULTILINE).split()).replace("( ", "(")
    statements = re.findall(r"((?:[^;{]|\{.*?\})+);", code)
    return [parse_declaration(text.strip()) for text in statements]
