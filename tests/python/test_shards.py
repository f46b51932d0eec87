"""load on the index of a model that is sharded into several .safetensors files."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import stridewise as sw
from support import assert_same

WEIGHTS = {"z": np.arange(3.0), "é": np.ones((2, 2), np.int8), "a": np.arange(1 << 18)}
WEIGHT_MAP = {"z": "2.safetensors", "é": "more/1.safetensors", "a": "2.safetensors"}


@pytest.fixture
def index(tmp_path):
    folder = tmp_path / "model"
    (folder / "more").mkdir(parents=True)
    for shard in set(WEIGHT_MAP.values()):
        tensors = {name: WEIGHTS[name] for name in WEIGHTS if WEIGHT_MAP[name] == shard}
        safetensors.numpy.save_file(tensors | {"unlisted": np.ones(1)}, folder / shard)
    metadata = {"total_size": 2097180, "format": "pt", "nested": {"weight_map": [1]}, "f": 1.5}
    path = folder / "model.safetensors.index.json"
    path.write_text(json.dumps({"metadata": metadata, "weight_map": WEIGHT_MAP}, indent=2))
    return path


def assert_weights(loaded):
    assert list(loaded) == list(WEIGHTS)
    for name, values in WEIGHTS.items():
        assert_same(loaded[name], values)


def test_an_index_gives_the_tensors_that_it_names(index, device):
    loaded = sw.load(index, device=device)
    assert {x.device for x in loaded.values()} == {device}
    assert_weights(loaded)
    assert sw.load_metadata(index) == {"total_size": "2097180", "format": "pt", "f": "1.5"}


def test_shards_are_mapped_on_request(index):
    for mmap in (False, True):
        loaded = sw.load(index, mmap=mmap)
        assert (str(index.parent) in Path("/proc/self/maps").read_text()) == mmap
        assert_weights(loaded)


def test_an_index_saved_on_windows_in_the_working_folder(index, monkeypatch):
    index.write_text("\n" + index.read_text(), encoding="utf-8-sig", newline="\r\n")
    monkeypatch.chdir(index.parent)
    assert_weights(sw.load(index.name))


def test_a_folder_of_links_as_in_the_hugging_face_cache(index, tmp_path):
    for i, path in enumerate([index, index.parent / "2.safetensors"]):
        path.symlink_to(path.rename(tmp_path / f"blob{i}"))
    assert_weights(sw.load(index))


def test_a_shard_must_be_within_the_folder(index, tmp_path):
    safetensors.numpy.save_file({"x": np.ones(1)}, tmp_path / "outside")
    for shard in ("../outside", "more/../../outside", str(tmp_path / "outside"), ""):
        index.write_text(json.dumps({"weight_map": {"x": shard}}))
        with pytest.raises(ValueError, match="within the folder of the index"):
            sw.load(index)


@pytest.mark.parametrize(
    ("text", "error", "words"),
    [
        ('{"hidden_size": 8}', ValueError, "lacks the 'weight_map'"),
        ('{"weight_map": ["2.safetensors"]}', ValueError, "lacks the 'weight_map'"),
        ('{"weight_map": {"z": ', ValueError, "not valid JSON"),
        ('{"weight_map": {"z": 2}}', ValueError, "the shard of 'z' is no string"),
        ('{"weight_map": {"z": ["2.safetensors"]}}', ValueError, "the shard of 'z' is no string"),
        ('{"weight_map": {"z": "a", "z": "b"}}', ValueError, "'z' occurs twice"),
        ('{"weight_map": {"z": "2.safetensors\\u0000"}}', ValueError, "zero byte"),
        ('{"weight_map": {"b": "2.safetensors"}}', ValueError, "'2.safetensors': .* no tensor 'b'"),
        ('{"weight_map": {"z": "absent"}}', FileNotFoundError, "shard 'absent': No such file"),
        (
            '{"weight_map": {"z": "pointer"}}',
            ValueError,
            "'pointer': it is a Git LFS pointer",
        ),
        ('{"weight_map": {"z": "model.bin"}}', ValueError, "'model.bin': it is not in the .safet"),
    ],
)
def test_refusals(index, text, error, words):
    (index.parent / "pointer").write_text("version https://git-lfs.github.com/spec/v1\n")
    (index.parent / "model.bin").write_bytes(b"PK\3\4" + b"\1" * 40)
    index.write_text(text)
    with pytest.raises(error, match=words):
        sw.load(index)


def test_an_index_needs_its_path(index):
    with pytest.raises(ValueError, match="by its path"):
        sw.load(io.BytesIO(index.read_bytes()))
