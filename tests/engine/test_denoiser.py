"""The transformer, its gradients, the optimiser and the samplers, against Diffusers and PyTorch."""

import copy
import json

import pytest
import torch
from diffusers import FlowMatchEulerDiscreteScheduler, UniPCMultistepScheduler, WanTransformer3DModel
from diffusers.optimization import get_cosine_schedule_with_warmup

from support.denoiser import (
    behind,
    padded,
    probe,
    random_samples,
    their_gradients,
    their_loss,
    their_prediction,
    their_predictions,
)
from support.wan_pipeline import relative_error

SAMPLES = random_samples()


def test_a_packed_prediction_matches(wan_folder, wan_pipeline):
    ours = probe("predict", SAMPLES, {"model": wan_folder})
    for i, theirs in enumerate(their_predictions(wan_pipeline.transformer, SAMPLES)):
        assert relative_error(ours[str(i)], theirs) < 1e-4


@pytest.mark.parametrize("recompute", ["none", "keep-attention"])
def test_the_loss_and_every_gradient_match(recompute, wan_folder, wan_pipeline):
    ours = probe("gradients", SAMPLES, {"model": wan_folder, "train.steps": 1, "memory.recompute": recompute})
    loss, theirs = their_gradients(wan_pipeline.transformer, SAMPLES, ours)
    assert ours["loss"].item() == pytest.approx(loss.item(), rel=1e-5)
    assert behind("gradient.", ours).keys() == theirs.keys()
    for name, gradient in theirs.items():
        assert relative_error(ours["gradient." + name], gradient) < 1e-4, name


def test_bf16_gradients_are_as_exact_as_those_of_diffusers_in_bf16(wan_folder, wan_pipeline):
    ours = probe("gradients", SAMPLES, {"model": wan_folder, "train.steps": 1, "precision": "bf16"})
    _, exact = their_gradients(wan_pipeline.transformer, SAMPLES, ours)
    rounded = WanTransformer3DModel.from_pretrained(wan_folder / "transformer", torch_dtype=torch.bfloat16)
    _, theirs = their_gradients(rounded, SAMPLES, ours)

    def error(gradients):
        return sum(relative_error(gradients[name], exact[name]) for name in exact)

    assert error(behind("gradient.", ours)) < 1.5 * error(theirs)


def test_steps_match_adamw_with_clipping_warm_up_cosine_and_ema(wan_folder, wan_pipeline):
    steps = 6
    train = dict(
        steps=steps,
        lr=2e-3,
        warmup=2,
        schedule="cosine",
        beta1=0.8,
        beta2=0.95,
        epsilon=1e-4,
        weight_decay=0.5,
        clip=0.5,
        ema=0.7,
    )
    ours = probe(
        "train", SAMPLES, {"model": wan_folder} | {f"train.{key}": value for key, value in train.items()}
    )

    model = copy.deepcopy(wan_pipeline.transformer)
    start = copy.deepcopy(model.state_dict())
    ema = copy.deepcopy(start)
    optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3, betas=(0.8, 0.95), eps=1e-4, weight_decay=0.5)
    schedule = get_cosine_schedule_with_warmup(optimizer, 2, steps)
    for step in range(1, steps + 1):
        their_loss(model, SAMPLES, ours, step).backward()
        norm = torch.nn.utils.clip_grad_norm_(model.parameters(), 0.5)
        assert norm > 0.5
        assert ours[f"norm.{step}"].item() == pytest.approx(norm.item(), rel=1e-4)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        ema = {name: 0.7 * ema[name] + 0.3 * weight for name, weight in model.state_dict().items()}

    # What moved is compared, as the weights themselves would agree with no step at all.
    for name, weight in model.state_dict().items():
        assert relative_error(ours["weight." + name] - start[name], weight - start[name]) < 1e-3, name
        assert relative_error(ours["ema." + name] - start[name], ema[name] - start[name]) < 1e-3, name


@pytest.mark.parametrize(
    ("steps", "shift", "guidance", "shape"),
    [(4, 3, 5, (3, 4, 10)), (7, 5, 1, (1, 8, 6)), (2, 8, 2, (2, 36, 32))],
)
def test_a_unipc_sample_matches_the_pipeline(steps, shift, guidance, shape, wan_folder, wan_pipeline):
    (noise, prompt), (_, negative) = samples = random_samples([shape, shape])
    values = {"model": wan_folder, "sample.steps": steps, "sample.shift": shift, "sample.guidance": guidance}
    pipeline = copy.copy(wan_pipeline)
    pipeline.scheduler = UniPCMultistepScheduler.from_config(pipeline.scheduler.config, flow_shift=shift)
    theirs = pipeline(
        prompt_embeds=padded(prompt),
        negative_prompt_embeds=padded(negative),
        latents=noise[None],
        num_frames=4 * shape[0] - 3,
        height=8 * shape[1],
        width=8 * shape[2],
        num_inference_steps=steps,
        guidance_scale=guidance,
        output_type="latent",
    ).frames[0]
    assert relative_error(probe("sample", samples, values)["latent"], theirs) < 1e-4


def test_an_euler_sample_matches_the_scheduler(wan_folder, wan_pipeline):
    values = {"model": wan_folder, "sample.steps": 4, "sample.guidance": 1, "sample.sampler": "euler"}
    scheduler = FlowMatchEulerDiscreteScheduler(shift=5)
    scheduler.set_timesteps(sigmas=[1 - 0.999 * i / 4 for i in range(4)])
    latent, prompt = SAMPLES[0]
    for timestep in scheduler.timesteps:
        velocity = their_prediction(wan_pipeline.transformer, latent, timestep.item(), prompt)
        latent = scheduler.step(velocity, timestep, latent).prev_sample
    assert relative_error(probe("sample", SAMPLES, values)["latent"], latent) < 1e-4


@pytest.mark.parametrize(
    ("preset", "heads", "ffn", "layers", "count"),
    [("wan-1.3b", 12, 8960, 30, 1_418_996_800), ("wan-14b", 40, 13824, 40, 14_288_491_584)],
)
def test_names_and_shapes_match_the_real_configurations(preset, heads, ffn, layers, count, tmp_path):
    with torch.device("meta"):
        model = WanTransformer3DModel(num_attention_heads=heads, ffn_dim=ffn, num_layers=layers)
    assert sum(weight.numel() for weight in model.parameters()) == count
    model.save_config(tmp_path / "transformer")
    theirs = {name: list(weight.shape) for name, weight in model.state_dict().items()}
    for ours in (preset, tmp_path):
        assert json.loads(probe("shapes", SAMPLES, {"model": ours})) == theirs
