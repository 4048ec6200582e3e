"""`train`, `sample`, `init`, `inspect` and `demo`, as a user types them."""

import json
import re
import shutil

import numpy as np
import pytest
import yaml

from support.media import read_frames, stream_of
from support.programs import reelflow, run
from support.runs import checkpoints, metrics, saved_bytes, tiny


@pytest.fixture(scope="module")
def trained(clips, tmp_path_factory):
    output = tmp_path_factory.mktemp("run")
    return output, reelflow("train", tiny(clips, output, {"train.ema": 0.5}))


def test_a_run_says_what_it_runs_on_and_leaves_its_files(trained):
    output, result = trained
    assert result.stdout == f"{output}/export/transformer\n"
    for words in (
        "Device: cpu",
        "aten kernels",
        "760.1k parameters",
        "Memory: ",
        "6 kept",
        "epoch 4.0",
        "tokens/s",
        "TFLOP/s",
    ):
        assert words in result.stderr
    assert (output / "train.log").read_text() == result.stderr
    assert [line["step"] for line in metrics(output, ("step", "step_time"))] == [1, 2, 3, 4, 5, 6]
    recipe = yaml.safe_load((output / "recipe.yaml").read_text())
    assert (recipe["precision"], recipe["memory"]["limit"], recipe["train"]["lr"]) == ("auto", "auto", 1e-3)


def test_the_saved_recipe_repeats_the_run(trained, tmp_path):
    run("reelflow", "train", trained[0] / "recipe.yaml", "output=again", cwd=tmp_path)
    assert saved_bytes(tmp_path / "again") == saved_bytes(trained[0])


def test_a_memory_limit_changes_the_plan_and_not_the_losses(trained, clips, tmp_path):
    result = reelflow("train", tiny(clips, tmp_path, {"train.ema": 0.5, "memory.limit": "16.1MiB"}))
    assert "takes 4 micro-batch(es); recompute: " in result.stderr
    assert "recompute: none" not in result.stderr
    for ours, packed in zip(metrics(tmp_path), metrics(trained[0]), strict=True):
        assert ours == pytest.approx(packed, rel=1e-5)


def test_dropped_captions_are_the_empty_prompt(clips, tmp_path):
    other = shutil.copytree(clips, tmp_path / "other")
    (other / "clip0.txt").write_text("quite another caption")

    def losses(data, dropout):
        output = tmp_path / f"{data.name}-{dropout}"
        reelflow("train", tiny(data, output, {"train.caption_dropout": dropout}))
        return metrics(output)

    assert losses(clips, 1) == losses(other, 1)
    assert losses(clips, 0) != losses(other, 0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": "wan-14b", "memory.limit": "80GiB"}, "does not fit.*lora.rank=32"),
        ({"memory.limit": "12.2MiB"}, r"clip\d.mp4 .* does not fit.*lower video.frames"),
        ({"video.frames": "1,8"}, "video.frames: .*try 5"),
        ({"video.size": "100x64"}, "video.size: .*try 96x64"),
        ({"train.stesp": 3}, "did you mean train.steps"),
        ({"data": "nowhere"}, "nowhere: cannot be read"),
        ({"output": ""}, "output: is not given"),
        ({"kernels": "fused"}, "need a GPU"),
        ({"train.from": "nowhere"}, "holds no checkpoint"),
    ],
)
def test_a_mistake_is_one_line_with_its_remedy(changes, message, clips, tmp_path):
    result = reelflow("train", tiny(clips, tmp_path, changes), code=2)
    assert re.match(f"error: .*{message}", result.stderr.splitlines()[-1])
    assert not checkpoints(tmp_path)


def test_sample_writes_h264_at_the_models_rate_under_a_safe_new_name(trained):
    output = trained[0]
    values = {
        "output": output,
        "sample.prompt": "../A cat: [sits], $(now)",
        "sample.size": "48x32",
        "sample.frames": 5,
    }
    first, second = (reelflow("sample", values).stdout.strip() for _ in range(2))
    assert (first, second) == (
        f"{output}/samples/a-cat-sits-now.mp4",
        f"{output}/samples/a-cat-sits-now-2.mp4",
    )
    stream = stream_of(first)
    assert [stream[key] for key in ("codec_name", "width", "height", "nb_read_frames", "r_frame_rate")] == [
        "h264",
        48,
        32,
        "5",
        "8/1",
    ]


def test_each_choice_of_a_sample_counts_and_nothing_else_does(trained, tmp_path):
    def video(changes):
        values = {
            "output": trained[0],
            "sample.prompt": "a cat",
            "sample.steps": 3,
            "sample.to": tmp_path / "a.mp4",
        }
        reelflow("sample", values | changes)
        return (tmp_path / "a.mp4").read_bytes()

    choices = [
        {},
        {"sample.seed": 1},
        {"sample.step": 3},
        {"sample.weights": "live"},
        {"sample.sampler": "euler"},
        {"sample.negative": "a bird", "sample.guidance": 100},
        {"sample.guidance": 100},
        {"output": "", "model": "tiny"},
    ]
    videos = [video(changes) for changes in choices]
    assert len(set(videos)) == len(choices)
    assert video({"sample.weights": "ema", "sample.step": 6}) == videos[0]


def test_sample_takes_a_pipeline_as_it_is(wan_folder, tmp_path):
    values = {
        "model": wan_folder,
        "sample.prompt": "一只猫",
        "sample.size": "32x48",
        "sample.frames": 9,
        "sample.steps": 2,
    }
    assert reelflow("sample", values, cwd=tmp_path).stdout == f"{tmp_path}/sample.mp4\n"
    stream = stream_of(tmp_path / "sample.mp4")
    assert (stream["nb_read_frames"], stream["r_frame_rate"]) == ("9", "16/1")


def test_init_writes_a_recipe_that_trains_and_replaces_none(wan_folder, clips, tmp_path):
    values = {"model": wan_folder, "data": clips, "device": "cpu", "train.lr": "3e-4"}
    reelflow("init", values, cwd=tmp_path)
    text = (tmp_path / "recipe.yaml").read_text()
    recipe = yaml.safe_load(text)
    assert (recipe["lora"]["rank"], recipe["train"]["lr"], recipe["train"]["steps"]) == (32, 3e-4, 500)
    assert "# learning rate" in text
    assert (
        run("reelflow", "train", "recipe.yaml", "train.steps=1", cwd=tmp_path).stdout
        == f"{tmp_path}/run/export/lora.safetensors\n"
    )
    assert "exists already" in reelflow("init", values, cwd=tmp_path, code=2).stderr


def test_init_fits_the_run_to_the_memory_and_the_hours(clips, tmp_path):
    values = {"model": "tiny", "data": clips, "device": "cpu", "init.hours": 2, "memory.limit": "9MiB"}
    seconds = float(re.search(r"about (\S+) s", reelflow("init", values, cwd=tmp_path).stderr)[1])
    recipe = yaml.safe_load((tmp_path / "recipe.yaml").read_text())
    assert recipe["lora"]["rank"] == 32
    assert recipe["train"]["steps"] * seconds == pytest.approx(7200, rel=0.01)


def test_inspect_tells_each_kind_of_path(trained, clips, wan_folder):
    def describe(path):
        return json.loads(run("reelflow", "inspect", path, "--json").stdout)

    output = trained[0]
    assert describe(output)["checkpoints"] == [3, 6]
    assert {"kind": "checkpoint", "step": 3, "samples_seen": 12, "ema": True}.items() <= describe(
        checkpoints(output)[0]
    ).items()
    weights = describe(output / "export/transformer/diffusion_pytorch_model.safetensors")
    assert weights["parameters"] == describe(output)["newest"]["parameters"] > 700_000
    assert (
        len(
            {
                describe(path)["kind"]
                for path in (output, output / "store", clips, clips / "clip0.mp4", wan_folder)
            }
        )
        == 5
    )
    assert "  step: 6\n" in run("reelflow", "inspect", output).stdout


COLOURS = {
    "red": (1, 0, 0),
    "green": (0, 1, 0),
    "blue": (0, 0, 1),
    "yellow": (1, 1, 0),
    "cyan": (0, 1, 1),
    "magenta": (1, 0, 1),
}


def colour_and_direction(video):
    frames = read_frames(video, 64, 64).astype(float)
    shape = frames.max(-1) > 110
    if not shape.any((1, 2)).all():
        return None
    colour = frames[shape].mean(0)
    first, last = (np.argwhere(shape[i]).mean(0) for i in (0, -1))
    down, right = last - first
    distances = {"down": down, "up": -down, "right": right, "left": -right}
    direction = max(distances, key=distances.get)
    nearest = min(COLOURS, key=lambda name: np.linalg.norm(COLOURS[name] - colour / colour.max()))
    return nearest, direction if distances[direction] > 12 else None


def test_the_demo_shows_the_colours_and_directions_of_unseen_prompts(tmp_path):
    videos = [
        tmp_path / line for line in run("reelflow", "demo", "device=cpu", cwd=tmp_path).stdout.splitlines()
    ]
    prompted = [tuple(video.stem.split("-")[1::3]) for video in videos]
    seen = {tuple(caption.read_text().split()[1::3]) for caption in tmp_path.glob("runs/demo/clips/*.txt")}
    assert len(videos) == 12
    assert len(seen) == 18
    assert seen.isdisjoint(prompted)
    assert (
        np.mean(
            [colour_and_direction(video) == wanted for video, wanted in zip(videos, prompted, strict=True)]
        )
        >= 0.9
    )
