"""The prepare command, killed at random moments."""

import random
import struct
import subprocess
import time

import pyarrow.parquet as pq

from support.media import colourful_frames, write_frames
from support.programs import BIN, reelflow, settings


def contents_of(store):
    tables = {name: pq.read_table(store / name).to_pylist() for name in ["clips", "latents", "text"]}
    rows = {name: sorted(table, key=lambda row: row["key"]) for name, table in tables.items()}
    return rows, (store / "report.jsonl").read_text()


def test_killed_runs_and_a_rerun_store_what_an_unbroken_run_does(tmp_path):
    data = tmp_path / "data"
    clip = write_frames(data / "0.mp4", colourful_frames(9)).read_bytes()
    for number in range(200):
        padding = struct.pack(">I4sI", 12, b"free", number)  # So that no two files are the same.
        (data / f"{number}.mp4").write_bytes(clip + padding)
        (data / f"{number}.txt").write_text(f"clip {number}")
    recipe = {"model": "tiny", "data": data, "device": "cpu"}
    reelflow("prepare", recipe | {"output": tmp_path / "unbroken"})

    recipe["output"] = tmp_path / "broken"
    store = tmp_path / "broken/store"
    moments = random.Random(0)
    for landmark in [store, store / "clips", store / "latents", store / "text"]:
        with subprocess.Popen([BIN / "reelflow", "prepare", *settings(recipe)]) as process:
            while not landmark.exists() and process.poll() is None:
                time.sleep(0.001)
            time.sleep(moments.uniform(0, 0.005))
            process.kill()
    reelflow("prepare", recipe)

    assert contents_of(store) == contents_of(tmp_path / "unbroken/store")
    assert not list(store.rglob(".partial*"))
