"""Runs each test that takes `device` on every driver. A driver without a device fails its tests."""

import functools
import itertools
import zlib

import numpy as np
import pytest

import stridewise as sw

pytest.register_assert_rewrite("support")

DRIVERS = ["local-sync", "local-task", "vulkan", "opencl", "level-zero"]
# For the fixtures `cpu` and `cpu_or_gpu`.
SUBSETS = {"cpu_driver": ["local-sync", "local-task"], "sample_driver": ["local-task", "vulkan"]}


def pytest_addoption(parser):
    parser.addoption("--drivers", default=",".join(DRIVERS), help="the drivers to test, by commas")
    parser.addoption("--seed", type=int, default=0, help="draws other random cases")
    parser.addoption("--scale", type=int, default=1, help="multiplies the number of random cases")


def pytest_configure(config):
    config.addinivalue_line("markers", "drivers(*names): the only drivers that a test applies to")


def pytest_generate_tests(metafunc):
    drivers = metafunc.config.getoption("--drivers").split(",")
    if "other_driver" in metafunc.fixturenames:
        pairs = itertools.permutations(dict.fromkeys([*drivers, "local-sync", "local-task"]), 2)
        metafunc.parametrize(("driver", "other_driver"), list(pairs))
    elif only := metafunc.definition.get_closest_marker("drivers"):
        metafunc.parametrize("driver", only.args)
    elif "driver" in metafunc.fixturenames:
        metafunc.parametrize("driver", drivers)
    for parameter, names in SUBSETS.items():
        if parameter in metafunc.fixturenames:
            metafunc.parametrize(parameter, names)


def pytest_collection_modifyitems(config, items):
    """Narrows the subsets here, since a parameter without values would show as a skipped test."""
    wanted = [None, *config.getoption("--drivers").split(",")]

    def is_wanted(item):
        parameters = [*SUBSETS, "driver"] if item.get_closest_marker("drivers") else SUBSETS
        return all(item.callspec.params.get(parameter) in wanted for parameter in parameters)

    items[:] = [item for item in items if not hasattr(item, "callspec") or is_wanted(item)]


@functools.cache
def best_device(driver):
    """Prefers real hardware to a software device that is installed beside it."""
    return max(sw.devices(driver), key=lambda device: device.properties["type"] == "gpu")


@pytest.fixture
def device(driver):
    device = best_device(driver)
    yield device
    sw.synchronize(device)  # Charges a late failure to the test that caused it.


@pytest.fixture
def other_device(other_driver):
    return best_device(other_driver)


@pytest.fixture
def cpu(cpu_driver):
    """For what only devices with host memory promise."""
    return best_device(cpu_driver)


@pytest.fixture
def cpu_or_gpu(sample_driver):
    """One driver of each kind, for what takes too long to run on all."""
    return best_device(sample_driver)


@pytest.fixture
def rng(request):
    return np.random.default_rng(
        [request.config.getoption("--seed"), zlib.crc32(request.node.name.encode())]
    )


@pytest.fixture
def scale(request):
    return request.config.getoption("--scale")


@pytest.fixture
def rounds(device, scale):
    """Counts through the random cases of a test: fewer where each may compile a shader."""
    return lambda count: range(count * scale * (5 if device.name.startswith("local-") else 1))
