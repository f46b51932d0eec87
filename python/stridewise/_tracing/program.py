"""Collects the steps of a replay program. python/bindings/replay.h defines and runs them."""

from typing import Any, NoReturn

# Stands for an absent item or attribute, and in a pattern for an item that is not compared.
MISSING: Any = object()

POSITIONAL, KEYWORDS = 0, 1
MOST_STEPS = 1_000_000


class StartOver(BaseException):
    """The body must be traced again, with plain numbers and with no conversion as an input."""


class Program:
    """Operands are numbers: a register's from 0 up, and a constant's from -1 down."""

    def __init__(self) -> None:
        self.steps: list[tuple[Any, ...]] = []
        self.constants: list[object] = []
        # The bytes of the constants that nothing else keeps alive.
        self.owned_bytes = 0
        # Why the trace cannot serve another call, if it cannot.
        self.obstacle: str | None = None
        # The obstacles by which the body may have advanced a generator or the like.
        self.impurities: list[str] = []
        self.uses_file = False
        self.reason_to_start_over: str | None = None
        self._constant_by_id: dict[int, int] = {}
        self.registers = KEYWORDS + 1
        self.constant(MISSING)

    @property
    def has_consumed(self) -> bool:
        """Whether the body may have done what cannot be undone."""
        return bool(self.impurities)

    def constant(self, value: object) -> int:
        if id(value) not in self._constant_by_id:
            self._constant_by_id[id(value)] = ~len(self.constants)
            self.constants.append(value)
        return self._constant_by_id[id(value)]

    def add(self, opcode: str, *operands: int, results: int = 1) -> int:
        """Appends a step, and returns the register of its first result."""
        if len(self.steps) == MOST_STEPS:
            raise ValueError(
                f"the Python values that a fused function uses exceed the limit of {MOST_STEPS} "
                "guards and effects"
            )
        self.steps.append((opcode, *operands))
        self.registers += results
        return self.registers - results

    def call(self, function: object, *operands: int) -> int:
        return self.add("call", self.constant(function), *operands)

    def guard(self, opcode: str, register: int, expected: object) -> None:
        if register >= 0:  # A constant cannot change.
            self.add(opcode, register, self.constant(expected), results=0)

    def with_values(self, step: tuple[Any, ...]) -> tuple[Any, ...]:
        """A step in a form that can be compared with those of another trace."""
        values = [self.constants[~operand] if operand < 0 else operand for operand in step[1:]]
        return step[0], *(
            x if isinstance(x, int | float | str | bytes) else type(x) for x in values
        )

    def start_over(self, reason: str) -> NoReturn:
        self.reason_to_start_over = reason  # The body may swallow the exception.
        raise StartOver

    def do_not_keep(self, obstacle: str, *, has_consumed: bool = False) -> None:
        if has_consumed:
            self.impurities.append(obstacle)
        self.obstacle = self.obstacle or obstacle
