"""Wan's VAE against Diffusers'."""

import copy

import pytest
import torch
from diffusers import AutoencoderKLWan

from support.encoders import copy_of, edit_json, edit_weights, probe, refusal, save_hollow
from support.wan_pipeline import LATENT_CHANNELS, randomise, relative_error


def random_clip(frames, height, width):
    generator = torch.Generator().manual_seed(frames)
    return torch.randint(256, (frames, height, width, 3), dtype=torch.uint8, generator=generator)


def random_latent(frames, height, width):
    return torch.randn(
        LATENT_CHANNELS, frames, height, width, generator=torch.Generator().manual_seed(frames)
    )


@torch.no_grad()
def through_diffusers(vae, tensor):
    """Encodes bytes and decodes anything else, as the probe does."""
    mean = torch.tensor(vae.config.latents_mean).view(-1, 1, 1, 1)
    deviation = torch.tensor(vae.config.latents_std).view(-1, 1, 1, 1)
    if tensor.dtype == torch.uint8:
        pixels = tensor.movedim(-1, 0)[None] / 127.5 - 1
        return (vae.encode(pixels.to(vae.dtype)).latent_dist.mode()[0] - mean) / deviation
    return vae.decode((tensor * deviation + mean)[None].to(vae.dtype)).sample[0].movedim(0, -1)


def through_ours(folder, tensor, **request):
    return probe("video", folder, tensors={"x": tensor}, **request)["tensors"]["x"]


INPUTS = {
    "still": random_clip(1, 24, 40),
    "two chunks": random_clip(5, 32, 16),
    "five chunks": random_clip(17, 24, 56),
    "latent of a still": random_latent(1, 3, 5),
    "latent of two chunks": random_latent(2, 4, 1),
    "latent of five chunks": random_latent(5, 3, 7),
}


@pytest.fixture(scope="module")
def results(wan_folder):
    return probe("video", wan_folder, tensors=INPUTS)["tensors"]


@pytest.mark.parametrize("name", INPUTS)
def test_latents_and_frames_match_diffusers(name, results, wan_pipeline):
    assert results[name].dtype == torch.float32
    assert relative_error(results[name], through_diffusers(wan_pipeline.vae, INPUTS[name])) < 1e-4


@pytest.mark.parametrize("name", ["two chunks", "latent of two chunks"])
def test_a_result_does_not_depend_on_what_came_before(name, results, wan_folder):
    assert torch.equal(through_ours(wan_folder, INPUTS[name]), results[name])


@pytest.mark.parametrize("name", ["five chunks", "latent of five chunks"])
def test_bf16_is_about_as_close_to_fp32_as_diffusers_bf16(name, results, wan_folder, wan_pipeline):
    ours = through_ours(wan_folder, INPUTS[name], bf16=True)
    theirs = through_diffusers(copy.deepcopy(wan_pipeline.vae).bfloat16(), INPUTS[name])
    assert ours.dtype == torch.float32
    assert 0 < relative_error(ours, results[name]) < 1.5 * relative_error(theirs, results[name])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", ["five chunks", "latent of five chunks"])
def test_a_gpu_is_about_as_close_to_fp32_as_the_cpu_in_bf16(name, results, wan_folder):
    on_cpu, on_gpu = (through_ours(wan_folder, INPUTS[name], bf16=True, device=on) for on in ("cpu", "cuda"))
    assert relative_error(on_gpu, results[name]) < 1.5 * relative_error(on_cpu, results[name])


def test_other_widths_and_depths_match_diffusers(tmp_path):
    vae = AutoencoderKLWan(
        base_dim=6,
        decoder_base_dim=4,
        dim_mult=[2, 3, 3, 5],
        num_res_blocks=1,
        temperal_downsample=[True, False, True],
    )
    randomise(vae, torch.Generator().manual_seed(1)).save_pretrained(tmp_path / "vae", max_shard_size="200KB")
    for tensor in random_clip(9, 16, 24), random_latent(3, 2, 3):
        assert relative_error(through_ours(tmp_path, tensor), through_diffusers(vae, tensor)) < 1e-4


def test_memory_does_not_grow_with_the_clip(wan_folder):
    short, long = (probe("video", wan_folder, tensors={"x": random_clip(n, 64, 96)}) for n in (21, 321))
    one_activation_of_the_longer = 321 * 64 * 96 * 8 * 4
    assert long["peak_memory"] - short["peak_memory"] < one_activation_of_the_longer / 2


def test_the_real_configuration_loads(tmp_path):
    with torch.device("meta"):
        vae = AutoencoderKLWan()
    vae.save_config(tmp_path / "vae")
    size = save_hollow(vae.named_parameters(), tmp_path / "vae/diffusion_pytorch_model.safetensors")
    assert size == 4 * 126_892_531
    assert through_ours(tmp_path, random_clip(1, 8, 16)).shape == (16, 1, 1, 2)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("_class_name", "AutoencoderKL"),
        ("is_residual", True),
        ("patch_size", 2),
        ("attn_scales", [1.0]),
        ("dim_mult", [1, 2, 4]),
        ("temperal_downsample", [True, True, True]),
        ("latents_mean", [0.0]),
        ("latents_std", [0.0] * LATENT_CHANNELS),
        ("base_dim", "wide"),
        ("z_dim", None),
    ],
)
def test_an_unsupported_configuration_is_refused_by_name(key, value, wan_folder, tmp_path):
    folder = copy_of(wan_folder, tmp_path)
    edit_json(folder / "vae/config.json", **{key: value})
    message = refusal("video", folder)
    assert "vae/config.json" in message and key in message


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda tensors: tensors.pop("decoder.conv_out.bias"), "lacks the tensor decoder.conv_out.bias"),
        (lambda tensors: tensors.update(stray=torch.zeros(1)), "does not use, first stray"),
        (
            lambda tensors: tensors.update({"quant_conv.bias": torch.zeros(1)}),
            "quant_conv.bias has the shape",
        ),
    ],
)
def test_loading_is_strict(change, words, wan_folder, tmp_path):
    folder = copy_of(wan_folder, tmp_path)
    edit_weights(folder / "vae", change)
    assert words in refusal("video", folder)
