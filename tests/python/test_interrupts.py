"""Waits take a timeout, and Ctrl-C ends them while the work goes on. It stops work on the CPU."""

import pytest

import stridewise as sw
from queue_support import held, run_with_helpers


def test_sigint_ends_every_kind_of_wait(device):
    source = f"""
        import interrupted
        interrupted.main("{device}")
        interrupted.exit_while_a_daemon_waits("{device}")
    """
    assert run_with_helpers(source) == "done\n"


def test_signals_reach_long_work_on_the_cpu(cpu):
    source = f"""
        import interrupted_work
        interrupted_work.main("{cpu}")
    """
    assert run_with_helpers(source) == "done\n"


def test_a_timeout_loses_nothing(device):
    x = sw.asarray([1, 2], dtype=sw.int32, device=device)
    with held(device):
        y = x + 1
        for timeout in (0, 0.07):
            with pytest.raises(TimeoutError, match=device.name):
                sw.synchronize(device, timeout=timeout)
    assert y.tolist() == [2, 3]
