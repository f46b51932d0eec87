"""Lets these tests use the helpers of the Python suite, and makes lavapipe pass for NVIDIA's."""

import os
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "python"))

import vulkan_layer

os.environ.update(vulkan_layer.environment("nvidia"))
