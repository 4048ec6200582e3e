"""Runs the built programs."""

import os
import subprocess
from pathlib import Path

BIN = Path(os.environ.get("REELFLOW_BIN", Path(__file__).parents[2] / "build/bin"))


def run(program, *arguments, code=0, **options):
    """Runs a built program, checks its exit code, and returns it with its output as text."""
    command = [BIN / program, *map(str, arguments)]
    result = subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=600, check=False, **options
    )
    assert result.returncode == code, f"exit code {result.returncode}\n{result.stdout}\n{result.stderr}"
    return result


def settings(values):
    return [f"{key}={value}" for key, value in values.items()]


def reelflow(command, values, **options):
    """reelflow("train", {"model": "tiny", "train.steps": 3})"""
    return run("reelflow", command, *settings(values), **options)
