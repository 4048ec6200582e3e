"""Stop at any moment, and lose nothing."""

import random
import shutil
import signal
import time

import pytest
from safetensors.torch import load_file

from support.encoders import copy_of, edit_json, edit_weights
from support.media import disk_with_room_for
from support.programs import reelflow
from support.runs import checkpoints, metrics, saved_bytes, start_training, steps_done, tiny, wait_until

LONG = {
    "train.steps": 60,
    "checkpoint.every": 4,
    "train.ema": 0.9,
    "train.warmup": 5,
    "train.schedule": "cosine",
}


@pytest.fixture(scope="module")
def unbroken(clips, tmp_path_factory):
    output = tmp_path_factory.mktemp("unbroken")
    reelflow("train", tiny(clips, output, LONG))
    return output


@pytest.fixture(scope="module")
def six_steps(clips, tmp_path_factory):
    output = tmp_path_factory.mktemp("six")
    reelflow("train", tiny(clips, output))
    return output


@pytest.fixture
def run(six_steps, tmp_path):
    """A run of six steps, moved to another folder."""
    return shutil.copytree(six_steps, tmp_path / "run")


def assert_same_run(output, expected):
    assert metrics(output) == metrics(expected)
    assert saved_bytes(output) == saved_bytes(expected)
    assert not list(output.rglob(".partial*"))


@pytest.mark.parametrize("lora", [False, True])
def test_killed_at_random_moments_equals_unbroken_bit_for_bit(lora, unbroken, clips, tmp_path):
    changes = LONG | ({"lora.rank": 4, "train.from": unbroken} if lora else {})
    if lora:
        reelflow("train", tiny(clips, unbroken := tmp_path / "unbroken", changes))
    output = tmp_path / "run"
    chooser = random.Random(lora)

    def preparing(pid):
        return (output / "store").exists()

    def training(pid):
        return steps_done(output) > before + 2

    def saving(pid):
        return any(output.glob(f"checkpoints/.partial+*+{pid}+*"))

    for moment in [preparing, preparing, training, saving, saving, training, saving, training]:
        before = steps_done(output)
        with start_training(tiny(clips, output, changes)) as process:
            wait_until(lambda moment=moment: moment(process.pid), process)
            time.sleep(chooser.uniform(0, 0.01))
            process.kill()
    assert steps_done(output) < 60
    reelflow("train", tiny(clips, output, changes))
    assert_same_run(output, unbroken)


def test_each_signal_saves_and_exits_however_often_it_comes(unbroken, clips, tmp_path):
    values = tiny(clips, tmp_path, LONG | {"checkpoint.every": 0})
    for request in (signal.SIGTERM, signal.SIGINT, signal.SIGUSR1):
        before = steps_done(tmp_path)
        with start_training(values) as process:
            wait_until(lambda before=before: steps_done(tmp_path) > before, process)
            process.send_signal(request)
            assert any("Stopping on request" in line for line in process.stderr)
            while process.poll() is None:
                process.send_signal(signal.SIGTERM)
                time.sleep(0.001)
        assert process.returncode == 128 + request
        assert checkpoints(tmp_path)[-1].name == f"step-{steps_done(tmp_path):08}"
    reelflow("train", values)
    assert_same_run(tmp_path, unbroken)


def test_a_store_that_vanishes_costs_no_step(unbroken, clips, tmp_path):
    values = tiny(clips, tmp_path, LONG | {"checkpoint.every": 0})
    with start_training(values) as process:
        wait_until(lambda: steps_done(tmp_path) > 0, process)
        shutil.rmtree(tmp_path / "store")
        assert process.wait() == 2
    assert checkpoints(tmp_path)[-1].name == f"step-{steps_done(tmp_path):08}"
    reelflow("train", values)
    assert_same_run(tmp_path, unbroken)


def test_a_second_run_on_the_same_output_is_refused(clips, tmp_path):
    values = tiny(clips, tmp_path, {"train.steps": 10**6, "checkpoint.every": 0})
    with start_training(values) as process:
        try:
            wait_until(lambda: steps_done(tmp_path) > 0, process)
            assert "is in use by another run" in reelflow("train", values, code=2).stderr
        finally:
            process.kill()
    reelflow("train", values | {"train.steps": 2})
    assert [line["step"] for line in metrics(tmp_path)] == [1, 2]


def test_checkpoints_come_by_time_too_and_only_the_newest_stay(clips, tmp_path):
    reelflow(
        "train", tiny(clips, tmp_path, {"checkpoint.every": 0, "checkpoint.minutes": 0, "checkpoint.keep": 2})
    )
    assert [folder.name for folder in checkpoints(tmp_path)] == ["step-00000005", "step-00000006"]


def test_a_changed_rate_epsilon_warm_up_and_length_apply_and_are_logged(run, clips):
    before = load_file(checkpoints(run)[-1] / "weights.safetensors")
    changes = {
        "train.steps": 8,
        "train.lr": 0.5,
        "train.warmup": 10,
        "train.warmup_from": 0.25,
        "train.epsilon": 1,
    }
    reelflow(
        "train", tiny(clips, run, changes | {"train.clip": 1e-6, "train.beta1": 0, "train.weight_decay": 0})
    )
    log = (run / "train.log").read_text()
    assert all(f"{key} changed from" in log for key in changes)
    assert [line["lr"] for line in metrics(run)[5:]] == pytest.approx([1e-3, 0.4, 0.425])
    # Under the old epsilon, gradients this small would still move the weights far at this rate.
    after = load_file(checkpoints(run)[-1] / "weights.safetensors")
    assert 0 < max((after[name] - before[name]).abs().max() for name in before) < 1e-6


def test_a_length_in_epochs_holds_across_a_changed_batch(run, clips):
    values = tiny(clips, run, {"train.epochs": 5.5, "train.batch": 2})
    del values["train.steps"]
    reelflow("train", values)
    assert len(metrics(run)) == 6 + 5  # 33 samples in all, of which the first six steps took 24.


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("lora.rank", 8),
        ("seed", 1),
        ("video.size", "32x32"),
        ("video.fps", 4),
        ("train.ema", 0.9),
        ("train.from", "other"),
    ],
)
def test_a_change_that_the_checkpoint_cannot_serve_is_refused_by_name(key, value, run, six_steps, clips):
    assert f"error: {key}: changed from" in reelflow("train", tiny(clips, run, {key: value}), code=2).stderr
    assert_same_run(run, six_steps)
    assert (run / "recipe.yaml").read_bytes() == (six_steps / "recipe.yaml").read_bytes()


def test_data_may_move_but_not_change(run, clips, tmp_path):
    moved = shutil.copytree(clips, tmp_path / "moved", copy_function=shutil.copyfile)
    reelflow("train", tiny(moved, run, {"train.steps": 7}))
    (moved / "clip0.txt").write_text("a dog")
    assert "error: data:" in reelflow("train", tiny(moved, run, {"train.steps": 8}), code=2).stderr
    assert len(metrics(run)) == 7


def test_a_model_may_move_but_not_change(wan_folder, clips, tmp_path):
    values = tiny(
        clips, tmp_path / "run", {"model": wan_folder, "lora.rank": 2, "train.steps": 1, "train.batch": 1}
    )
    reelflow("train", values)
    moved = copy_of(wan_folder, tmp_path)
    reelflow("train", values | {"model": moved, "train.steps": 2})
    edit_weights(moved / "transformer", lambda tensors: tensors["proj_out.bias"].add_(1e-3))
    assert "error: model:" in reelflow("train", values | {"model": moved, "train.steps": 3}, code=2).stderr


def test_a_damaged_checkpoint_is_set_aside_for_the_one_before(run, six_steps, clips):
    with open(checkpoints(run)[-1] / "moments.safetensors", "r+b") as file:
        file.seek(100_000)
        file.write(b"rot")
    assert "Resuming after step 3" in reelflow("train", tiny(clips, run)).stderr
    assert_same_run(run, six_steps)
    assert (run / "checkpoints/step-00000006.damaged").exists()

    for folder in checkpoints(run):
        (folder / "state.json").write_text("{}")
    assert "is damaged" in reelflow("train", tiny(clips, run), code=2).stderr
    assert len(metrics(run)) == 6


def test_a_half_written_checkpoint_from_another_machine_is_cleared(run, six_steps, clips):
    shutil.copytree(checkpoints(run)[-1], run / "checkpoints/.partial+elsewhere+1+0")
    reelflow("train", tiny(clips, run))
    assert_same_run(run, six_steps)


def test_a_checkpoint_of_a_later_release_is_left_alone(run, clips):
    edit_json(checkpoints(run)[-1] / "state.json", version=2)
    assert "upgrade reelflow" in reelflow("train", tiny(clips, run), code=2).stderr
    assert len(checkpoints(run)) == 2


def test_a_full_disk_loses_nothing_saved(run, six_steps, clips, tmp_path):
    values = tiny(clips, run, {"train.steps": 12, "checkpoint.keep": 1})
    assert (
        "free some disk space"
        in reelflow("train", values, code=2, preexec_fn=disk_with_room_for(4 << 20)).stderr
    )
    assert saved_bytes(run) == saved_bytes(six_steps)
    reelflow("train", values)
    reelflow("train", values | {"output": tmp_path / "unbroken"})
    assert_same_run(run, tmp_path / "unbroken")


def test_repeated_non_finite_gradients_stop_the_run_with_its_checkpoints_intact(run, six_steps, clips):
    # The weight decay alone multiplies the weights by 100,000 at each step.
    changes = {"train.steps": 100, "train.lr": 1000, "train.weight_decay": 100, "checkpoint.every": 50}
    assert "not finite" in reelflow("train", tiny(clips, run, changes), code=2).stderr
    assert [line["grad_norm"] for line in metrics(run)[-5:]] == [None] * 5
    assert saved_bytes(run) == saved_bytes(six_steps)
    reelflow("train", tiny(clips, run, {"train.steps": 8}))
    assert all(line["loss"] < 10 for line in metrics(run))
