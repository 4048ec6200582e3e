"""Token ids against Transformers', from both kinds of file."""

import json
import random

import pytest
from sentencepiece import sentencepiece_model_pb2
from tokenizers import AddedToken, Regex, Tokenizer, normalizers, pre_tokenizers, processors
from tokenizers.models import Unigram
from transformers import PreTrainedTokenizerFast, T5Tokenizer

from support.encoders import edit_json, probe, refusal
from support.wan_pipeline import WORDS, train_spiece

FRAGMENTS = [
    *WORDS,
    *[" "] * 30,
    *["  ", "\t", "\n", "\r\n", "\u00a0", "\u3000", "\u200b", "\0", "\x07", "▁", ".", "0"],
    *["</s>", "<pad>", "<unk>", "<s>", "<extra_id_0>", "<extra_id_10>", "<extra_id_", "<0x41>", "[tag]"],
    *["🙂", "👩‍👩‍👧", "🇯🇵", "龘", "ﬁ", "Ａ", "½", "™", "ｶﾞ", "e\u0301", "\u0301", "\u0323", "\u1100\u1161"],
]
UMT5_IDS = dict(pad_id=0, eos_id=1, bos_id=2, unk_id=3, byte_fallback=True, vocab_size=440)


def random_texts(count=1500):
    chooser = random.Random(0)
    return ["".join(chooser.choices(FRAGMENTS, k=chooser.randrange(12))) for _ in range(count)]


def assert_same_ids(component, theirs, length=512):
    texts = random_texts()
    ours = probe("tokenize", component.parent, prompts=texts, length=length)["ids"]
    for text, our_ids, their_ids in zip(
        texts, ours, theirs(texts, truncation=True, max_length=length).input_ids, strict=True
    ):
        assert our_ids == their_ids, ascii(text)


@pytest.fixture
def component(tmp_path):
    (tmp_path / "tokenizer").mkdir()
    return tmp_path / "tokenizer"


def save_like_umt5(component, normalizer=None, pre_tokenizer=None, byte_fallback=False, added=()):
    """Saves a tokenizer.json, by default laid out as UMT5's, and returns what Transformers makes of it."""
    model = sentencepiece_model_pb2.ModelProto.FromString(train_spiece(**UMT5_IDS))
    tokenizer = Tokenizer(Unigram([(piece.piece, piece.score) for piece in model.pieces], 3, byte_fallback))
    tokenizer.normalizer = normalizer or normalizers.Sequence([normalizers.Replace(Regex(" {2,}"), " ")])
    tokenizer.pre_tokenizer = pre_tokenizer or pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
    tokenizer.add_special_tokens(["<pad>", "</s>", "<s>", "<unk>", "<extra_id_10>", "<extra_id_0>"])
    tokenizer.add_tokens(list(added))
    tokenizer.save(str(component / "tokenizer.json"))
    return PreTrainedTokenizerFast(tokenizer_file=str(component / "tokenizer.json"))


@pytest.mark.parametrize("length", [512, 7, 1])
def test_a_pipelines_tokenizer_json(length, wan_folder):
    component = wan_folder / "tokenizer"
    assert_same_ids(component, T5Tokenizer.from_pretrained(component), length)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"normalization_rule_name": "identity", "byte_fallback": True, "vocab_size": 440},
        {"user_defined_symbols": ["[tag]"]},
    ],
)
def test_spiece_model_alone(options, component):
    (component / "spiece.model").write_bytes(train_spiece(**options))
    assert_same_ids(component, T5Tokenizer.from_pretrained(component))


def test_spiece_model_with_its_own_number_of_sentinels(component):
    (component / "spiece.model").write_bytes(train_spiece())
    (component / "tokenizer_config.json").write_text(json.dumps({"extra_ids": 300}))
    assert_same_ids(component, T5Tokenizer.from_pretrained(component))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"byte_fallback": True},
        {"normalizer": normalizers.Sequence([normalizers.NFKC(), normalizers.Strip(left=False)])},
        {"normalizer": normalizers.Sequence([normalizers.NFD(), normalizers.Replace("cat", "dog")])},
        {"pre_tokenizer": pre_tokenizers.Metaspace(prepend_scheme="first", split=False)},
        {"pre_tokenizer": pre_tokenizers.Metaspace(prepend_scheme="never")},
        {"added": [AddedToken("[tag]", lstrip=True, rstrip=True, normalized=False), AddedToken("fox")]},
    ],
)
def test_tokenizer_json_is_followed_as_written(options, component):
    assert_same_ids(component, save_like_umt5(component, **options))


def test_tokenizer_json_wins_and_umt5s_two_files_agree_on_captions(component):
    captions = ["a red fox jumps", "一只猫 龘龘 走路 🙂"]
    (component / "spiece.model").write_bytes(train_spiece(**UMT5_IDS))
    from_spiece = probe("tokenize", component.parent, prompts=captions)["ids"]
    assert from_spiece == save_like_umt5(component)(captions).input_ids
    (component / "spiece.model").write_bytes(b"never read")
    assert probe("tokenize", component.parent, prompts=captions)["ids"] == from_spiece


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"model": {"type": "BPE", "vocab": {}}}, "not Unigram"),
        ({"model": {"vocab": [["a", 0]], "unk_id": 5}}, "unk_id"),
        ({"model": {"vocab": [["a", 0]], "unk_id": 0}}, "no </s>"),
        ({"normalizer": {"type": "Lowercase"}}, "the normalizer Lowercase is not supported"),
        ({"normalizer": {"type": "Replace", "pattern": {"Regex": "a+"}, "content": ""}}, "a+"),
        ({"normalizer": {"type": "Precompiled", "precompiled_charsmap": "////AAAA"}}, "cut short"),
        ({"pre_tokenizer": {"type": "ByteLevel"}}, "the pre-tokenizer ByteLevel is not supported"),
        ({"added_tokens": [{"id": 1}]}, "content"),
    ],
)
def test_an_unusable_tokenizer_json_is_refused(changes, words, component):
    save_like_umt5(component)
    edit_json(component / "tokenizer.json", **changes)
    message = refusal("tokenize", component.parent)
    assert "tokenizer.json" in message and words in message


def test_an_unusable_spiece_model_is_refused(component):
    assert "holds no tokenizer.json or spiece.model" in refusal("tokenize", component.parent)
    whole = train_spiece()
    for contents, words in [
        (b"", "cut short"),
        (whole[:1000], "cut short"),
        (whole[:-1], "cut short"),
        (b"version https://git-lfs.github.com/spec/v1\n", "not a SentencePiece model"),
        (train_spiece(model_type="bpe"), "not Unigram"),
    ]:
        (component / "spiece.model").write_bytes(contents)
        assert words in refusal("tokenize", component.parent)
