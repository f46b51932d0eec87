"""Collects what the Vulkan validation layer says in a command and in all of its child processes.

The layer only logs: it never fails a call. It also truncates its log for each new instance, so the
log given to it here is a named pipe, which keeps the messages of every process.
It announces that log with a line on stdout, which tests that read a child's output must allow for.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SETTINGS = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_KHRONOS_VALIDATION_VALIDATE_SYNC": "1",
    "VK_KHRONOS_VALIDATION_SYNCVAL_SHADER_ACCESSES_HEURISTIC": "1",
    # A cache would carry verdicts over from earlier runs.
    "VK_KHRONOS_VALIDATION_CHECK_SHADERS_CACHING": "0",
    "VK_KHRONOS_VALIDATION_DEBUG_ACTION": "VK_DBG_LAYER_ACTION_LOG_MSG",
    # At the level "info" the layer greets each instance, which proves that it was loaded.
    "VK_KHRONOS_VALIDATION_REPORT_FLAGS": "error,warn,perf,info",
}
MESSAGE_START = re.compile(r"^(?=Validation [A-Za-z ]+: \[)", re.MULTILINE)
GREETING = "Validation Information: [ WARNING-CreateInstance-status-message ]"


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    validated_instances: int  # Vulkan instances that had the layer, with synchronisation checks
    messages: list[str]


def run_validated(
    command: Sequence[str | Path], env: Mapping[str, str] = os.environ, **options: Any
) -> Outcome:
    """Runs a command with the validation layer on. The options are those of subprocess.run."""
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as reader:
        pipe = Path(folder, "validation")
        os.mkfifo(pipe)
        environment = {**env, **SETTINGS, "VK_KHRONOS_VALIDATION_LOG_FILENAME": str(pipe)}
        log = reader.submit(pipe.read_text, errors="replace")
        # While this end is open, the reader sees no end of file between two processes.
        with pipe.open("w"):
            exit_code = subprocess.run(command, env=environment, check=False, **options).returncode
        entries = [entry.strip() for entry in MESSAGE_START.split(log.result()) if entry.strip()]
    greetings = [entry for entry in entries if entry.startswith(GREETING)]
    return Outcome(
        exit_code,
        validated_instances=sum("ENABLE_SYNCHRONIZATION" in greeting for greeting in greetings),
        messages=[entry for entry in entries if not entry.startswith(GREETING)],
    )
