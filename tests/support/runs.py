"""Small training runs through the command line."""

import json
import subprocess
import time

from support.media import colourful_frames, write_frames
from support.programs import BIN, settings


def write_clips(folder):
    """Clips of three shapes and a still."""
    for i, (frames, width, height) in enumerate(
        [(9, 64, 48), (5, 48, 64), (9, 64, 48), (9, 32, 32), (7, 64, 64)]
    ):
        write_frames(folder / f"clip{i}.mp4", colourful_frames(frames, width, height, seed=i))
        (folder / f"clip{i}.txt").write_text(f"a {'red ' * i}cat walks")
    write_frames(folder / "still.png", colourful_frames(1), options="")
    (folder / "still.txt").write_text("a bird")
    return folder


def tiny(clips, output, changes=None):
    values = {"model": "tiny", "device": "cpu", "data": clips, "output": output}
    return values | {"train.steps": 6, "train.batch": 4, "checkpoint.every": 3} | (changes or {})


def metrics(output, keys=("step", "loss", "grad_norm", "lr", "tokens")):
    """Without the timings, which differ from run to run."""
    lines = (output / "metrics.jsonl").read_text().splitlines()
    return [{key: json.loads(line)[key] for key in keys} for line in lines]


def checkpoints(output):
    return sorted(output.glob("checkpoints/step-????????"))


def saved_bytes(output):
    """The tensors of the newest checkpoint, and every export."""
    files = [*checkpoints(output)[-1].glob("*.safetensors"), *output.glob("export/**/*.safetensors")]
    return {str(file.relative_to(output)): file.read_bytes() for file in files}


def start_training(values):
    return subprocess.Popen(
        [BIN / "reelflow", "train", *settings(values)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def steps_done(output):
    path = output / "metrics.jsonl"
    return path.read_bytes().count(b"\n") if path.exists() else 0


def wait_until(holds, process):
    deadline = time.monotonic() + 120
    while not holds():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.0005)
