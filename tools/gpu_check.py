"""Runs every GPU test, then times `reelflow bench` beside a PyTorch peer, and prints one table."""

import argparse
import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from reelflow import library_path

ROOT = Path(__file__).parents[1]
ENCODER_TESTS = [ROOT / "tests/models/test_vae.py", ROOT / "tests/models/test_text_encoder.py"]
SECONDS_IN_ALL = 465  # So that the table is there within eight minutes, whatever hangs.
# Wan 2.1 1.3B, by LoRA rank.
SHAPES = {
    0: ["1x81x480x832", "1x17x480x832", "8x1x480x832", "1x1x480x832"],
    32: ["1x81x480x832", "1x33x480x832", "1x1x480x832"],
}
COLUMNS = [("ours", "tuned"), ("ours", "stock"), ("peer", "stock"), ("peer", "tuned")]

# Seconds a step, by (who, setup, LoRA rank, shape).
Timings = dict[tuple[str, str, int, str], float]


@dataclass
class Runner:
    environment: dict[str, str]
    deadline: float

    def run(self, *command: object) -> tuple[bool, str]:
        """Whether the command succeeded in the time left, and what it printed."""
        words = [str(word) for word in command]
        print("$", *words, flush=True)
        left = max(self.deadline - time.monotonic(), 0)
        try:
            result = subprocess.run(words, stdout=subprocess.PIPE, env=self.environment, timeout=left)
            succeeded, output = result.returncode == 0, result.stdout.decode(errors="replace")
        except subprocess.TimeoutExpired as late:
            succeeded, output = False, (late.stdout or b"").decode(errors="replace") + "\nout of time"
        print(output, flush=True)
        return succeeded, output


def run_tests(runner: Runner, programs: Path) -> dict[str, bool]:
    """A test that skips has not passed."""
    commands: dict[str, list[object]] = {
        "kernels and attention": [programs / "ops_test", "--gtest_filter=Gpu*"],
        "training step": [programs / "engine_test", "--gtest_filter=*Gpu*"],
        "encoders": [sys.executable, "-m", "pytest", "-q", *ENCODER_TESTS, "-k", "gpu or cuda"],
    }
    results = {name: runner.run(*command) for name, command in commands.items()}
    return {name: ok and "skipped" not in output.lower() for name, (ok, output) in results.items()}


def read_timings(who: str, output: str) -> Timings:
    lines: list[dict[str, Any]] = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
    return {
        (who, line["setup"], line["lora"], line["shape"]): line["step_s"]
        for line in lines
        if "step_s" in line
    }


def format_table(tests: dict[str, bool], timings: Timings) -> tuple[str, bool]:
    """The table, and whether every test passed and no row is missing or slower than tuned PyTorch."""
    rows = [["1.3B", "fused s", "twins s", "stock s", "tuned s", "x stock", "x tuned", "verdict"]]
    for lora, shapes in SHAPES.items():
        for shape in shapes:
            ours, twins, stock, tuned = (timings.get((*column, lora, shape)) for column in COLUMNS)
            seconds = [f"{value:.4f}" if value else "-" for value in (ours, twins, stock, tuned)]
            ratios = [f"{peer / ours:.2f}" if peer and ours else "-" for peer in (stock, tuned)]
            verdict = "MISSING" if not (ours and tuned) else "ok" if ours <= tuned else "SLOWER"
            rows.append([f"{f'LoRA {lora}' if lora else 'full'} {shape}", *seconds, *ratios, verdict])
    rows += [[f"tests: {name}", *[""] * 6, "ok" if passed else "FAILED"] for name, passed in tests.items()]
    table = "\n".join(f"{row[0]:<30}" + "".join(f"{cell:>9}" for cell in row[1:]) for row in rows)
    return table, all(row[-1] == "ok" for row in rows[1:])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="a script that takes the arguments of `reelflow bench`")
    parser.add_argument("pack", type=Path, help="what `./dev gpu-pack` made")
    arguments = parser.parse_args()
    programs = arguments.pack.resolve() / "bin"
    libraries = f"{library_path()}{os.pathsep}{programs.with_name('lib')}"
    environment = os.environ | {"LD_LIBRARY_PATH": libraries, "REELFLOW_BIN": str(programs)}
    runner = Runner(environment, time.monotonic() + SECONDS_IN_ALL)

    bench: list[object] = [programs / "reelflow_bench", "bench", "--device", "cuda"]
    if not arguments.peer.is_file():
        parser.error(f"{arguments.peer} is not a file")
    if not runner.run(*bench, "1x1x16x16", "--model", "tiny", "--setup", "stock")[0]:
        return 2
    tests = run_tests(runner, programs)
    timings: Timings = {}
    # What the verdict needs comes first, in case time runs out.
    for setup in ("tuned", "stock"):
        for lora, shapes in SHAPES.items():
            for who, program in (("ours", bench), ("peer", [sys.executable, arguments.peer])):
                output = runner.run(*program, *shapes, "--lora", lora, "--steps", 3, "--setup", setup)[1]
                timings |= read_timings(who, output)
    table, passed = format_table(tests, timings)
    print(table)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
