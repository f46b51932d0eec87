"""Options and fixtures for the arrays past 2^32 elements. This folder runs only when named."""

import pytest

import stridewise as sw


def pytest_addoption(parser):
    parser.addoption("--drivers", default="local-task", help="the drivers to test, by commas")
    parser.addoption("--bytes", type=int, default=2**32 + 2**26, help="of each large array")


def pytest_generate_tests(metafunc):
    drivers = metafunc.config.getoption("--drivers").split(",")
    metafunc.parametrize("driver", drivers, scope="module")


@pytest.fixture(scope="module")
def device(driver):
    """Prefers real hardware to a software device that is installed beside it."""
    return max(sw.devices(driver), key=lambda device: device.properties["type"] == "gpu")


@pytest.fixture(scope="module")
def size(request, device):
    """In bytes: as asked for, or else the largest that the device allows."""
    return min(request.config.getoption("--bytes"), device.properties["max_allocation_bytes"])


@pytest.fixture(autouse=True)
def give_memory_back(device):
    yield
    for used in (device, sw.Device("local-task"), sw.Device("local-sync")):
        used.trim()
