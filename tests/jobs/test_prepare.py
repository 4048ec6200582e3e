"""prepare, with encoders that record what they are asked to do."""

import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

from support.media import colourful_frames, disk_with_room_for, read_frames, write_frames
from support.programs import run


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    write_frames(folder / "long.mp4", colourful_frames(25, 128, 96, seed=1))
    write_frames(folder / "nested/short.mkv", colourful_frames(7, 32, 48, seed=2))
    Image.fromarray(colourful_frames(1, 32, 32, seed=3)[0]).save(folder / "still.png")
    for name in ["long", "nested/short", "still"]:
        (folder / f"{name}.txt").write_text(f"a {name} one")
    return folder


class Job:
    def __init__(self, folder):
        self.data = folder / "data"
        self.store = folder / "run/store"

    def run(self, code=0, preexec_fn=None, **changes):
        settings = {"data": self.data, "output": self.store.parent, "store": self.store}
        settings |= {"size": [64, 48], "frames": [1, 5, 9], "fps": 8} | changes
        return run("prepare_probe", json.dumps(settings, default=str), code=code, preexec_fn=preexec_fn)

    def result(self, **changes):
        return json.loads(self.run(**changes).stdout)

    def encoded(self, **changes):
        events = self.result(**changes)["events"]
        return [event.removeprefix("encode ") for event in events if event.startswith("encode")]

    def report(self):
        rows = map(json.loads, (self.store / "report.jsonl").read_text().splitlines())
        return {row.pop("path"): row for row in rows}

    def shards(self):
        return {path: path.stat().st_ino for path in self.store.rglob("*.parquet")}

    def add(self, name, content, caption=b"a caption"):
        (self.data / name).write_bytes(content)
        if caption is not None:
            (self.data / name).with_suffix(".txt").write_bytes(caption)

    def add_unusable(self):
        clip = (self.data / "long.mp4").read_bytes()
        self.add("corrupt.mp4", clip[: len(clip) // 2])
        self.add("empty.mp4", b"")
        self.add("bare.mp4", clip, None)
        self.add("latin.mp4", clip, b"caf\xe9")
        for name, frames in {
            "brief.mp4": colourful_frames(4),
            "tiny.mp4": colourful_frames(8, 14, 48),
        }.items():
            self.add(name, write_frames(self.data / name, frames).read_bytes())


@pytest.fixture
def job(tmp_path, footage):
    shutil.copytree(footage, tmp_path / "data")
    return Job(tmp_path)


def test_each_input_is_accounted_for(job):
    job.add_unusable()
    (job.data / "still.txt").write_text("long " * 30)
    (job.data / "lone.txt").write_text("a caption")

    log = job.run().stderr

    report = job.report()
    assert report["long.mp4"] == dict(
        status="kept",
        reason="",
        caption="a long one",
        source_frames=25,
        frames=9,
        width=64,
        height=48,
        preview=None,
    )
    for path, (status, words) in {
        "still.png": ("kept", "caption is cut to the model's 100 tokens"),
        "corrupt.mp4": ("failed", "is not a readable clip"),
        "empty.mp4": ("failed", "is empty"),
        "latin.mp4": ("failed", "latin.txt is not UTF-8"),
        "bare.mp4": ("skipped", "has no caption"),
        "brief.mp4": ("skipped", "fills 4 of the 5 frames"),
        "tiny.mp4": ("skipped", "too small: 14x48"),
    }.items():
        assert report[path]["status"] == status
        assert words in report[path]["reason"]
        assert f"{status} {path}: {report[path]['reason']}" in log
    assert len(report) == 9
    assert "3 kept (clips 2, stills 1), 3 skipped, 3 failed; 3.8 seconds of footage unused" in log
    assert "ignored lone.txt" in log


def test_encoders_are_loaded_one_at_a_time_and_freed(job):
    events = [event for event in job.result()["events"] if not event.startswith("encode")]
    assert events == ["load video", "free video", "load text", "free text"]


def test_a_second_run_decodes_and_loads_nothing_and_says_the_same(job):
    job.add_unusable()
    first, report, shards = job.result(), job.report(), job.shards()

    second = job.run()

    assert json.loads(second.stdout) == {"events": [], "dataset": first["dataset"]}
    assert "Encoding" not in second.stderr
    assert (job.report(), job.shards()) == (report, shards)


ALL_TEXT = ["text ", "text a long one", "text a nested/short one", "text a still one"]


@pytest.mark.parametrize(
    ("change", "encoded", "same_data"),
    [
        ({"size": [48, 32]}, ["video"], False),
        ({"frames": [1, 5]}, ["video"], False),
        ({"frames": [1, 5, 9, 81]}, [], True),
        ({"fps": 7}, ["video"] * 2, False),
        ({"video_encoder": "another"}, ["video"] * 3, False),
        ({"text_encoder": "another"}, ALL_TEXT, False),
        ({"bf16": True}, ["video"] * 3 + ALL_TEXT, True),
    ],
)
def test_a_changed_setting_rebuilds_only_what_it_touches(job, change, encoded, same_data):
    before = job.result()["dataset"]["fingerprint"]
    assert job.encoded(**change) == encoded
    assert (job.result(**change)["dataset"]["fingerprint"] == before) == same_data


def test_a_changed_file_rebuilds_only_what_it_touches(job):
    job.run()
    (job.data / "long.txt").write_text("edited")
    assert job.encoded() == ["text edited"]
    write_frames(job.data / "long.mp4", colourful_frames(25, 128, 96, seed=9))
    assert job.encoded() == ["video"]


def test_moved_and_copied_clips_are_not_encoded_again(job):
    job.add("twin.mp4", (job.data / "long.mp4").read_bytes(), b"a long one")
    first = job.result()
    assert first["events"].count("encode video") == 3

    job.data = job.data.rename(job.data.with_name("moved"))
    assert job.result() == {"events": [], "dataset": first["dataset"]}


def test_one_frame_admits_stills_and_turns_no_clip_into_one(job):
    def kept(frames):
        return [sample["path"] for sample in job.result(frames=frames)["dataset"]["samples"]]

    assert kept([1]) == ["still.png"]
    assert kept([1, 9]) == ["long.mp4", "still.png"]
    assert kept([5]) == ["long.mp4", "nested/short.mkv"]


def test_no_usable_clip_is_an_error_that_gives_the_reasons(job):
    log = job.run(code=2, frames=[81]).stderr
    assert "data: has no usable clip" in log
    assert "long.mp4: is too short" in log
    assert {row["status"] for row in job.report().values()} == {"skipped"}


def test_previews_can_be_asked_for_later_and_show_the_first_frame(job):
    job.run()
    assert job.encoded(preview=True) == []
    preview = np.array(Image.open(job.report()["nested/short.mkv"]["preview"]))
    assert np.array_equal(preview, read_frames(job.data / "nested/short.mkv", 32, 48)[0])


@pytest.mark.parametrize("store", ["run/store", "store", "."])
def test_what_a_run_writes_inside_the_data_folder_is_not_taken_for_data(job, store):
    job.store = job.data / store
    for _ in range(2):
        job.run(preview=True)
        assert len(job.report()) == 3


def test_pyarrow_reads_the_store_even_if_a_name_is_not_utf8(job):
    (job.data / "nested").rename(job.data / os.fsdecode(b"caf\xe9"))
    job.run()

    latents = {row["source"]: row for row in pq.read_table(job.store / "latents").to_pylist()}
    assert set(latents) == set(job.report()) == {"long.mp4", "caf\ufffd/short.mkv", "still.png"}
    row = latents["still.png"]
    latent = np.frombuffer(row["latent_bytes"], row["latent_dtype"]).reshape(row["latent_shape"])
    assert np.array_equal(latent[:, 0].transpose(1, 2, 0), Image.open(job.data / "still.png"))
    assert sorted(pq.read_table(job.store / "text")["text_shape"].to_pylist())[0] == [0, 4]


def test_a_shard_of_a_newer_format_is_refused_and_left_alone(job):
    job.run()
    shard = next((job.store / "latents").iterdir())
    pq.write_table(pq.read_table(shard).replace_schema_metadata({"reelflow.format": "2"}), shard)
    assert "upgrade reelflow" in job.run(code=2).stderr
    assert shard.exists()


def test_a_damaged_shard_is_reported_and_rebuilt(job):
    sound = job.result()["dataset"]
    shard = max((job.store / "latents").iterdir(), key=lambda path: path.stat().st_size)
    content = bytearray(shard.read_bytes())
    content[len(content) // 2] ^= 1
    shard.write_bytes(content)

    result = job.run()

    assert f"{shard} is damaged" in result.stderr
    assert json.loads(result.stdout)["dataset"] == sound


@pytest.mark.parametrize(
    ("stop", "code", "left"),
    [
        ({"signal": signal.SIGTERM, "signal_at": 2}, 128 + signal.SIGTERM, 1),
        ({"signal": signal.SIGKILL, "signal_at": 3, "pause_at": 2}, -signal.SIGKILL, 1),
    ],
)
def test_a_run_that_is_stopped_or_killed_goes_on_from_what_it_saved(job, tmp_path, stop, code, left):
    job.run(code=code, **stop)
    resumed = job.result()
    assert resumed["events"].count("encode video") == left
    assert resumed["dataset"] == job.result(store=tmp_path / "unbroken")["dataset"]


def test_a_full_disk_is_an_error_that_loses_nothing_saved(job):
    job.run(frames=[1])
    saved = job.shards()

    log = job.run(code=2, preexec_fn=disk_with_room_for(20_000)).stderr

    assert "free some disk space" in log
    assert saved.items() <= job.shards().items()
    assert not list(job.store.rglob(".partial*"))
    assert job.encoded().count("video") == 2


def test_an_encoding_that_is_not_finite_is_never_stored(job):
    assert "long.mp4: its encoding is not finite" in job.run(code=2, divisor=0).stderr
    assert job.encoded().count("video") == 3


def test_runs_can_fill_one_store_at_once(job):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: job.result()["dataset"], range(3)))
    assert results == [results[0]] * 3
    assert job.encoded() == []


def test_a_survey_foresees_the_shapes_and_writes_nothing(job):
    job.add_unusable()
    shapes = job.result(job="survey")
    assert not job.store.parent.exists()
    assert shapes == [sample["pixels"] for sample in job.result()["dataset"]["samples"]]


def test_a_clip_a_folder_and_a_store_are_described(job):
    job.add("empty.mp4", b"")
    job.run()

    clip = job.result(job="describe_clip", data=job.data / "long.mp4")
    assert clip.items() >= dict(kind="clip", width=128, height=96, frames=25, seconds=3.125, fps=8).items()
    folder = job.result(job="describe_data_folder")
    assert folder.items() >= dict(clips=2, stills=1, seconds=4, rates=["8 fps (2)"], unusable=1).items()
    assert job.result(job="describe_store").items() >= dict(format=1, clips=4, latents=3, text=4).items()
