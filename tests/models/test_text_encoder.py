"""UMT5, from prompt to states, against Diffusers and Transformers."""

import copy
import shutil

import pytest
import torch
from transformers import UMT5Config, UMT5EncoderModel

from support.encoders import copy_of, edit_json, edit_weights, probe, refusal, save_hollow
from support.wan_pipeline import WORDS, relative_error

LONG = " ".join(WORDS * 20)
PROMPTS = ["", "a red fox", "  “quiet”，一只猫 &amp;amp; café\n🙂", " ".join(WORDS * 2), LONG]


def our_states(folder, prompts=PROMPTS, **request):
    tensors = probe("text", folder, prompts=prompts, **request)["tensors"]
    return [tensors[str(index)] for index in range(len(prompts))]


@torch.no_grad()
def their_states(pipeline, prompt):
    padded, _ = pipeline.encode_prompt(prompt, do_classifier_free_guidance=False, max_sequence_length=512)
    return padded[0, padded[0].any(-1)]


@pytest.fixture(scope="module")
def states(wan_folder):
    return our_states(wan_folder)


@pytest.mark.parametrize("index", range(len(PROMPTS)))
def test_states_match_diffusers_without_the_padding(index, states, wan_pipeline):
    assert relative_error(states[index], their_states(wan_pipeline, PROMPTS[index])) < 1e-4


def test_a_prompt_does_not_depend_on_the_others(states, wan_folder):
    assert torch.equal(our_states(wan_folder, [PROMPTS[2]])[0], states[2])


def test_only_a_prompt_that_loses_tokens_is_reported_as_cut(states, wan_folder):
    length = len(states[1])
    assert probe("text", wan_folder, prompts=[PROMPTS[1], LONG], length=length)["cut"] == [False, True]
    assert probe("text", wan_folder, prompts=[PROMPTS[1]], length=length - 1)["cut"] == [True]


@pytest.mark.parametrize(
    "device",
    [
        "cpu",
        pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")),
    ],
)
def test_bf16_is_about_as_close_to_fp32_as_transformers_bf16(device, states, wan_folder, wan_pipeline):
    (ours,) = our_states(wan_folder, [LONG], bf16=True, device=device)
    rounded = copy.deepcopy(wan_pipeline).to(torch.bfloat16)
    assert ours.dtype == torch.bfloat16
    assert relative_error(ours, states[-1]) < 1.5 * relative_error(their_states(rounded, LONG), states[-1])


def test_shards_in_bf16_load(wan_folder, wan_pipeline, tmp_path):
    folder = copy_of(wan_folder, tmp_path)
    shutil.rmtree(folder / "text_encoder")
    pipeline = copy.deepcopy(wan_pipeline)
    pipeline.text_encoder.bfloat16().save_pretrained(folder / "text_encoder", max_shard_size="10KB")
    pipeline.text_encoder.float()
    assert len(list(folder.glob("text_encoder/*.safetensors"))) > 2
    assert relative_error(our_states(folder, [LONG])[0], their_states(pipeline, LONG)) < 1e-4


@pytest.mark.parametrize("names", [["encoder.embed_tokens"], ["shared", "encoder.embed_tokens"]])
def test_the_tied_embedding_may_have_either_name_or_both(names, states, wan_folder, tmp_path):
    def rename(tensors):
        table = tensors.pop("shared.weight")
        tensors.update({f"{name}.weight": table.clone() for name in names})

    folder = copy_of(wan_folder, tmp_path)
    edit_weights(folder / "text_encoder", rename)
    assert torch.equal(our_states(folder, [PROMPTS[1]])[0], states[1])


@pytest.mark.parametrize("bf16", [False, True])
def test_umt5_xxl_loads_without_being_copied(bf16, wan_folder, tmp_path):
    config = UMT5Config(vocab_size=256_384, d_model=4096, d_kv=64, num_heads=64, d_ff=10_240, num_layers=24)
    with torch.device("meta"):
        model = UMT5EncoderModel(config)
    folder = copy_of(wan_folder, tmp_path)
    config.save_pretrained(folder / "text_encoder")
    weights = folder / "text_encoder/model.safetensors"
    try:
        assert save_hollow(model.named_parameters(), weights) == 4 * 5_680_910_336
        assert probe("text", folder, bf16=bf16)["peak_memory"] < 2**30
    finally:
        weights.unlink()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"model_type": "t5"}, 'model_type = "t5" is not supported'),
        ({"feed_forward_proj": "relu"}, "feed_forward_proj"),
        ({"relative_attention_max_distance": 8}, "relative_attention_num_buckets"),
        ({"num_layers": 3}, "lacks the tensor encoder.block.2."),
        ({"num_layers": 1}, "does not use, first encoder.block.1."),
        ({"vocab_size": 50}, "the text encoder knows only 50 tokens"),
    ],
)
def test_a_configuration_that_does_not_fit_is_refused(changes, words, wan_folder, tmp_path):
    folder = copy_of(wan_folder, tmp_path)
    edit_json(folder / "text_encoder/config.json", **changes)
    assert words in refusal("text", folder)
