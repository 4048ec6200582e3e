"""A fingerprint changes with whatever makes its encoder's results, and with nothing else."""

import pytest

from support.encoders import copy_of, edit_json, edit_weights, probe
from support.wan_pipeline import train_spiece


def nudge_a_weight(component):
    edit_weights(component, lambda tensors: tensors[max(tensors)].view(-1)[-1].add_(1e-3))


def rename_a_piece(folder):
    path = folder / "tokenizer/tokenizer.json"
    path.write_text(path.read_text().replace('"▁fox"', '"▁fix"'))


def changed(before, after):
    return [encoder for encoder in ("video", "text") if before[encoder] != after[encoder]]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda folder: nudge_a_weight(folder / "vae"), ["video"]),
        (lambda folder: edit_json(folder / "vae/config.json", latents_mean=[0] * 16), ["video"]),
        (lambda folder: nudge_a_weight(folder / "text_encoder"), ["text"]),
        (lambda folder: edit_json(folder / "text_encoder/config.json", layer_norm_epsilon=1e-5), ["text"]),
        (rename_a_piece, ["text"]),
        (lambda folder: nudge_a_weight(folder / "transformer"), []),
    ],
)
def test_a_change_reaches_only_its_own_fingerprint(change, expected, wan_folder, tmp_path):
    folder = copy_of(wan_folder, tmp_path)
    change(folder)
    assert changed(probe("fingerprint", wan_folder), probe("fingerprint", folder)) == expected


def test_the_text_length_counts(wan_folder):
    assert changed(probe("fingerprint", wan_folder), probe("fingerprint", wan_folder, length=226)) == ["text"]


def test_spiece_model_and_its_configuration_count(wan_folder, tmp_path):
    folder = copy_of(wan_folder, tmp_path)
    (folder / "tokenizer/tokenizer.json").unlink()
    seen = set()
    for seed, sentinels in (0, 100), (1, 100), (1, 50):
        (folder / "tokenizer/spiece.model").write_bytes(train_spiece(seed))
        edit_json(folder / "tokenizer/tokenizer_config.json", extra_ids=sentinels)
        seen.add(probe("fingerprint", folder)["text"])
    assert len(seen) == 3
