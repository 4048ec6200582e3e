"""Drives denoiser_probe, and does the same work in Diffusers."""

import copy
import tempfile

import torch
from safetensors.torch import load_file, save_file

from support.programs import run, settings
from support.wan_pipeline import LATENT_CHANNELS, TEXT_WIDTH

TEXT_LENGTH = 512
LORA_TARGETS = r"blocks\.\d+\.(attn[12]\.to_(q|k|v|out\.0)|ffn\.net\.(0\.proj|2))"


def random_samples(
    shapes=((3, 4, 10), (1, 8, 6), (3, 4, 10)), channels=LATENT_CHANNELS, text_width=TEXT_WIDTH
):
    """(latent, text) pairs with unequal sides and short prompts."""
    generator = torch.Generator().manual_seed(5)
    return [
        (
            torch.randn(channels, *shape, generator=generator),
            torch.randn(3 + 4 * i, text_width, generator=generator),
        )
        for i, shape in enumerate(shapes)
    ]


def probe(action, samples, values):
    with tempfile.TemporaryDirectory() as scratch:
        tensors = {}
        for i, (latent, text) in enumerate(samples):
            tensors |= {f"latent.{i}": latent.contiguous(), f"text.{i}": text.contiguous()}
        save_file(tensors, f"{scratch}/input")
        result = run(
            "denoiser_probe",
            action,
            f"{scratch}/input",
            f"{scratch}/output",
            *settings({"device": "cpu"} | values),
        )
        return result.stdout or load_file(f"{scratch}/output")


def behind(prefix, tensors):
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def padded(text, length=TEXT_LENGTH):
    return torch.nn.functional.pad(text, (0, 0, 0, length - len(text)))[None]


def their_prediction(transformer, latent, timestep, text, length=TEXT_LENGTH):
    dtype = transformer.proj_out.weight.dtype
    return (
        transformer(latent[None].to(dtype), torch.tensor([timestep]), padded(text, length).to(dtype))
        .sample[0]
        .float()
    )


def their_predictions(transformer, samples, length=TEXT_LENGTH):
    """At the timesteps of the probe's `predict`."""
    with torch.no_grad():
        return [
            their_prediction(transformer, latent, 100 + 333.3 * i, text, length)
            for i, (latent, text) in enumerate(samples)
        ]


def their_loss(transformer, samples, draws, step=1):
    losses = []
    for place, (latent, text) in enumerate(samples):
        sigma, noise = draws[f"sigma.{step}.{place}"].item(), draws[f"noise.{step}.{place}"]
        prediction = their_prediction(transformer, (1 - sigma) * latent + sigma * noise, 1000 * sigma, text)
        losses.append(torch.nn.functional.mse_loss(prediction, noise - latent))
    return torch.stack(losses).mean()


def their_gradients(transformer, samples, draws):
    transformer = copy.deepcopy(transformer)
    loss = their_loss(transformer, samples, draws)
    loss.backward()
    named = transformer.named_parameters()
    return loss, {name.replace(".default", ""): weight.grad for name, weight in named if weight.requires_grad}
