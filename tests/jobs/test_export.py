"""A Wan pipeline, trained from clips through the command line and handed back to Diffusers."""

import copy
import re

import pytest
import torch
from diffusers import WanPipeline, WanTransformer3DModel
from peft import LoraConfig, set_peft_model_state_dict
from safetensors.torch import load_file

from support.denoiser import LORA_TARGETS, behind, probe, random_samples, their_gradients, their_predictions
from support.encoders import copy_of, edit_json, edit_weights
from support.programs import reelflow
from support.runs import checkpoints, tiny
from support.wan_pipeline import relative_error

SAMPLES = random_samples()
LORA = {"lora.rank": 4, "lora.alpha": 10}


@pytest.fixture(scope="module")
def train(wan_folder, clips, tmp_path_factory):
    store = tmp_path_factory.mktemp("store")

    def run(changes, **options):
        output = tmp_path_factory.mktemp("run")
        values = {"model": wan_folder, "store": store, "video.fps": 8, "train.lr": 0.02, "train.batch": 2}
        result = reelflow("train", tiny(clips, output, values | changes), **options)
        return result.stderr if options else output

    return run


@pytest.fixture(scope="module")
def lora_run(train):
    return train(LORA)


@pytest.fixture(scope="module")
def full_run(train):
    return train({"train.ema": 0.5})


def assert_predicts_as(transformer, run, values):
    ours = probe("predict", SAMPLES, values | {"train.from": checkpoints(run)[-1]})
    for i, theirs in enumerate(their_predictions(transformer, SAMPLES)):
        assert relative_error(ours[str(i)], theirs) < 1e-4


def load_transformer(folder):
    transformer, found = WanTransformer3DModel.from_pretrained(folder, output_loading_info=True)
    assert not any(found.values()), found
    return transformer


def with_lora(wan_folder, file, **parts):
    pipeline = WanPipeline.from_pretrained(wan_folder, **parts)
    pipeline.load_lora_weights(file.parent, weight_name=file.name)
    return pipeline.transformer


def test_diffusers_loads_the_transformer_and_predicts_what_we_do(full_run, wan_folder, tmp_path):
    assert_predicts_as(
        load_transformer(full_run / "export/transformer"),
        full_run,
        {"model": wan_folder, "sample.weights": "ema"},
    )
    reelflow("export", {"output": full_run, "export.weights": "live", "export.to": tmp_path})
    assert_predicts_as(
        load_transformer(tmp_path / "transformer"), full_run, {"model": wan_folder, "sample.weights": "live"}
    )


def test_diffusers_loads_the_lora_whole_and_predicts_what_we_do(lora_run, wan_folder, wan_pipeline):
    transformer = with_lora(wan_folder, lora_run / "export/lora.safetensors")
    loaded = [weight for name, weight in transformer.named_parameters() if "lora_" in name]
    exported = load_file(lora_run / "export/lora.safetensors").values()
    assert sorted(weight.sum().item() for weight in loaded) == sorted(
        tensor.sum().item() for tensor in exported
    )
    assert_predicts_as(transformer, lora_run, {"model": wan_folder} | LORA)
    assert (
        relative_error(
            their_predictions(transformer, SAMPLES)[0],
            their_predictions(wan_pipeline.transformer, SAMPLES)[0],
        )
        > 0.1
    )


def test_the_lora_has_comfyuis_names_and_one_is_kept_from_every_checkpoint(lora_run):
    modules = [f"{kind}_attn.{part}" for kind in ("self", "cross") for part in "qkvo"] + ["ffn.0", "ffn.2"]
    expected = {
        f"diffusion_model.blocks.{block}.{module}.lora_{side}.weight"
        for block in (0, 1)
        for module in modules
        for side in "AB"
    }
    files = sorted((lora_run / "export").iterdir())
    assert [file.stem for file in files] == ["lora-step-00000003", "lora-step-00000006", "lora"]
    assert all(load_file(file).keys() == expected for file in files)
    assert files[0].read_bytes() != files[1].read_bytes() == files[2].read_bytes()


def test_every_lora_gradient_matches_pefts(lora_run, wan_folder, wan_pipeline):
    checkpoint = checkpoints(lora_run)[-1]
    ours = probe(
        "gradients", SAMPLES, {"model": wan_folder, "train.steps": 1, "train.from": checkpoint} | LORA
    )
    transformer = copy.deepcopy(wan_pipeline.transformer)
    transformer.add_adapter(LoraConfig(r=4, lora_alpha=10, target_modules=LORA_TARGETS))
    assert not set_peft_model_state_dict(
        transformer, load_file(checkpoint / "weights.safetensors")
    ).unexpected_keys
    _, theirs = their_gradients(transformer, SAMPLES, ours)
    assert behind("gradient.", ours).keys() == theirs.keys()
    for name, gradient in theirs.items():
        assert relative_error(ours["gradient." + name], gradient) < 1e-4, name


def test_a_run_starts_from_a_lora_merged_or_under_another_alpha(train, lora_run, wan_folder):
    still = {"train.from": lora_run, "train.lr": 0, "train.steps": 1}
    merged = load_transformer(train(still) / "export/transformer")
    rescaled = with_lora(wan_folder, train(still | {"lora.rank": 4}) / "export/lora.safetensors")
    for transformer in (merged, rescaled):
        assert_predicts_as(transformer, lora_run, {"model": wan_folder} | LORA)
    assert "give lora.rank=4" in train(still | {"lora.rank": 8}, code=2)


def test_a_lora_started_from_a_full_run_keeps_that_base(train, full_run, wan_folder, tmp_path):
    run = train(LORA | {"train.from": full_run})
    reelflow("export", {"output": full_run, "export.weights": "live", "export.to": tmp_path})
    base = load_transformer(tmp_path / "transformer")
    assert_predicts_as(
        with_lora(wan_folder, run / "export/lora.safetensors", transformer=base),
        run,
        {"model": wan_folder} | LORA,
    )


def test_diffusers_loads_tiny_too(clips, tmp_path):
    reelflow("train", tiny(clips, tmp_path))
    samples = random_samples(channels=12, text_width=64)
    ours = probe("predict", samples, {"model": "tiny", "train.from": checkpoints(tmp_path)[-1]})
    theirs = their_predictions(load_transformer(tmp_path / "export/transformer"), samples, length=32)
    assert relative_error(ours["0"], theirs[0]) < 1e-4


def test_export_picks_a_step_and_replaces_nothing_of_the_users(lora_run, tmp_path):
    values = {"output": lora_run, "export.step": 3, "export.to": tmp_path}
    assert reelflow("export", values).stdout == f"{tmp_path}/lora.safetensors\n"
    assert (tmp_path / "lora.safetensors").read_bytes() == (
        lora_run / "export/lora-step-00000003.safetensors"
    ).read_bytes()
    assert "exists already" in reelflow("export", values, code=2).stderr
    assert "choose one of 3, 6" in reelflow("export", values | {"export.step": 4}, code=2).stderr
    assert "has no EMA weights" in reelflow("export", values | {"export.weights": "ema"}, code=2).stderr


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            lambda tensors: tensors.pop("blocks.1.attn2.to_k.bias"),
            "lacks the tensor blocks.1.attn2.to_k.bias",
        ),
        (
            lambda tensors: tensors.update({"to_gate_compress.bias": torch.zeros(2)}),
            "does not use, first to_gate",
        ),
        (
            lambda tensors: tensors.update({"proj_out.bias": torch.zeros(2)}),
            r"proj_out.bias has the shape \[2\]",
        ),
    ],
)
def test_loading_is_strict(change, message, train, wan_folder, tmp_path):
    model = copy_of(wan_folder, tmp_path)
    edit_weights(model / "transformer", change)
    assert re.search(message, train({"model": model}, code=2))


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("transformer/config.json", {"image_dim": 1280}),
        ("transformer/config.json", {"in_channels": 36}),
        ("transformer/config.json", {"_class_name": "FluxTransformer2DModel"}),
        ("model_index.json", {"boundary_ratio": 0.875}),
    ],
)
def test_another_variant_is_refused(file, change, train, wan_folder, tmp_path):
    model = copy_of(wan_folder, tmp_path)
    edit_json(model / file, **change)
    assert "give a Wan 2.1 text-to-video model" in train({"model": model}, code=2)
