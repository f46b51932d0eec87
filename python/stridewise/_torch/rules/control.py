"""`torch.cond` and `torch.while_loop`, whose functions are graphs."""

from collections.abc import Sequence
from typing import Any

from stridewise._control import cond, while_loop
from stridewise._torch.rules.table import RULES, Site


def _cond(site: Site, flag: Any, if_true: Any, if_false: Any, operands: Sequence[Any]) -> Any:
    call = site.context.call
    return cond(flag, lambda: call(if_true, operands), lambda: call(if_false, operands))


def _while_loop(site: Site, test: Any, body: Any, state: Sequence[Any], rest: Sequence[Any]) -> Any:
    call = site.context.call
    return while_loop(
        lambda state: call(test, [*state, *rest])[0],
        lambda state: call(body, [*state, *rest]),
        tuple(state),
    )


RULES.update({"higher_order.cond": _cond, "higher_order.while_loop": _while_loop})
