"""A small Diffusers Wan pipeline with every tensor randomised: the oracle for the parity tests."""

import io
import math
import random
import tempfile
from pathlib import Path

import sentencepiece
import torch
from diffusers import AutoencoderKLWan, UniPCMultistepScheduler, WanPipeline, WanTransformer3DModel
from transformers import T5Tokenizer, UMT5Config, UMT5EncoderModel

TEXT_WIDTH = 32
LATENT_CHANNELS = 16
WORDS = (  # noqa: SIM905
    "a the A The cat dog bird fox red green blue yellow square circle moves walks jumps runs left right up "
    'down slowly quickly over under on wall street camera zooms pans, night. it\'s "quiet" & bright! 4K '
    "1080p 2000 ... (blurry) café naïve größe кошка идёт 一只猫 在墙上 走路 画面 静止, ねこ が 歩く 고양이"
).split()


def relative_error(ours, theirs):
    """The length of the difference over the length of `theirs`. The shapes must be equal."""
    assert ours.shape == theirs.shape, f"{tuple(ours.shape)} is not {tuple(theirs.shape)}"
    ours, theirs = ours.detach().double(), theirs.detach().double()
    return ((ours - theirs).norm() / theirs.norm()).item()


def train_spiece(seed=0, **options):
    """The bytes of a small spiece.model, by default with T5's special ids."""
    chooser = random.Random(seed)
    model = io.BytesIO()
    defaults = dict(vocab_size=180, pad_id=0, eos_id=1, unk_id=2, bos_id=-1, character_coverage=1.0)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(" ".join(chooser.choices(WORDS, k=8)) for _ in range(300)),
        model_writer=model,
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
        **defaults | options,
    )
    return model.getvalue()


def randomise(model, generator):
    """Fresh weights hide mistakes behind zeros and ones. These leave none, and keep activations near 1."""
    for name, parameter in model.named_parameters():
        noise = torch.randn(parameter.shape, generator=generator)
        if name.endswith(("gamma", "weight")) and parameter.squeeze().dim() == 1:
            values = 1 + 0.2 * noise
        elif name.endswith((".bias", "scale_shift_table")):
            values = 0.2 * noise
        elif name.endswith(("shared.weight", "relative_attention_bias.weight")):
            values = noise
        else:
            # T5 does not scale its attention scores, so its queries start smaller.
            scale = 0.4 if name.endswith("SelfAttention.q.weight") else 1
            values = scale * noise / math.sqrt(parameter[0].numel())
        parameter.data.copy_(values)
    return model.eval()


def build_pipeline(folder, seed=0):
    """Saves the pipeline in `folder`, and returns it."""
    generator = torch.Generator().manual_seed(seed)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "spiece.model").write_bytes(train_spiece(seed))
        tokenizer = T5Tokenizer.from_pretrained(scratch)
    text_encoder = UMT5EncoderModel(
        UMT5Config(
            vocab_size=len(tokenizer) + 4, d_model=TEXT_WIDTH, d_kv=8, num_heads=3, d_ff=40, num_layers=2
        )
    )
    vae = AutoencoderKLWan(
        base_dim=8,
        z_dim=LATENT_CHANNELS,
        latents_mean=(0.5 * torch.randn(LATENT_CHANNELS, generator=generator)).tolist(),
        latents_std=(0.5 + torch.rand(LATENT_CHANNELS, generator=generator)).tolist(),
    )
    transformer = WanTransformer3DModel(
        num_attention_heads=2,
        attention_head_dim=24,
        num_layers=2,
        in_channels=LATENT_CHANNELS,
        out_channels=LATENT_CHANNELS,
        text_dim=TEXT_WIDTH,
        ffn_dim=80,
    )
    pipeline = WanPipeline(
        tokenizer=tokenizer,
        text_encoder=randomise(text_encoder, generator),
        vae=randomise(vae, generator),
        transformer=randomise(transformer, generator),
        scheduler=UniPCMultistepScheduler(
            prediction_type="flow_prediction", use_flow_sigmas=True, flow_shift=3.0
        ),
    )
    pipeline.set_progress_bar_config(disable=True)
    pipeline.save_pretrained(folder)
    return pipeline
