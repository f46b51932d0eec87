"""Runs a part of a measure in a new process."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any


def run_child(script: str, arguments: list[str], variables: dict[str, str]) -> Any:
    """What a script of this folder prints last, as JSON."""
    command = [sys.executable, str(Path(__file__).with_name(script)), *arguments]
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(f"{script} exited with {result.returncode}: {result.stderr[-200:]}")
    return json.loads([line for line in result.stdout.splitlines() if line.startswith("{")][-1])
