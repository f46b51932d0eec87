"""The check of core/'s layers finds what it is there to find."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parents[3] / "tools/checks"))
import layers


@pytest.mark.parametrize(
    ("file", "header", "fault"),
    [
        ("ops/a.cc", "compiler/graph/graph.h", None),
        ("memory/a.cc", "device/device.h", None),
        ("list.cc", "base/error.h", None),
        ("base/a.h", "list.h", "not below"),
        ("algorithms/sort/a.cc", "ops/op.h", "not below"),
        ("io/a.cc", "exchange/dlpack.h", "not below"),
        ("compiler/fusion/a.cc", "compiler/schedule/schedule.h", "not below"),
        ("compiler/a.cc", "base/error.h", "no layer"),
    ],
)
def test_includes(file, header, fault, tmp_path):
    path = tmp_path / file
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#include <vector>\n#include "core/{header}"\n')
    found = layers.faults(tmp_path, [path])
    assert [fault in text for text in found] == ([] if fault is None else [True])


@pytest.mark.parametrize(
    ("header", "count"), [("base/platform/stop_token.h", 0), ("base/platform.h", 1)]
)
def test_plugins_include_only_the_platform_library(header, count, tmp_path):
    path = tmp_path / "driver.cc"
    path.write_text(f'#include "common/status.h"\n#include "core/{header}"\n')
    assert len(layers.plugin_faults(tmp_path, [path])) == count
