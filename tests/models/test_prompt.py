"""Prompt cleaning against Diffusers' with ftfy."""

import functools
import random
import unicodedata
from html.entities import html5

import ftfy
import pytest
from diffusers.pipelines.wan.pipeline_wan import prompt_clean

from support.encoders import probe

FRAGMENTS = [
    *[
        "a cat",
        "Fox",
        "café",
        "e\u0301",
        "一只猫",
        "，",
        "。",
        "！",
        "（４Ｋ）",
        "ｶﾞ",
        "кошка",
        "🙂",
        "\u1100\u1161",
    ],
    *["“", "”", "‘", "’", "ʼ", "ﬁ", "ﬅ", "ŉ", "ǆ", "½", "…", "—", "<", "<b>", ";", "#", "[", "1", "m"],
    *[
        " ",
        "  ",
        "\t",
        "\n",
        "\r\n",
        "\x0b",
        "\x0c",
        "\x1c",
        "\u00a0",
        "\u2003",
        "\u2028",
        "\u3000",
        "\u200b",
    ],
    *["\0", "\x7f", "\ufeff", "\x1b", "\x1b[31;1m", "&", "&amp;", "&amp", "amp;", "lt;", "&nbsp;", "&eacute"],
    *["&rsquo;", "&EACUTE;", "&notit;", "&#39;", "&#x2019", "&#59;", "&#150;", "&#0;", "&#1;", "&#xD800;"],
    *["&#99999999999;", "&#xFFFE;", "&#", "&#x", "&#10;", "＆"],
]


def assert_cleaned_alike(prompts):
    for prompt, ours in zip(prompts, probe("clean", prompts=prompts)["cleaned"], strict=True):
        assert ours == prompt_clean(prompt), ascii(prompt)


@pytest.fixture
def no_mojibake_guesses(monkeypatch):
    """Jumbled letters look like mojibake to ftfy, and set off repairs that we leave out."""
    monkeypatch.setattr(ftfy, "fix_text", functools.partial(ftfy.fix_text, fix_encoding=False))


def test_random_mixtures_of_what_captions_hold(no_mojibake_guesses):
    chooser = random.Random(0)
    assert_cleaned_alike(["".join(chooser.choices(FRAGMENTS, k=chooser.randrange(10))) for _ in range(5000)])


def test_every_letter_of_the_basic_plane():
    letters = [
        chr(code) for code in range(0x10000) if unicodedata.category(chr(code)) not in ("Cs", "Cn", "Co")
    ]
    assert_cleaned_alike([f"a{letter}b" for letter in letters])


def test_every_html_entity(no_mojibake_guesses):
    assert_cleaned_alike([f"{tag}x &{name} &{name.upper()} y" for name in html5 for tag in ("", "<")])


def test_utf8_that_was_read_as_windows_1252_or_latin_1():
    captions = ["a café at night", "it’s “quiet” — 5°", "größe à côté", "a smile 🙂", "naïve\nniño"]
    once = [text.encode().decode(codec) for text in captions for codec in ("sloppy-windows-1252", "latin-1")]
    assert_cleaned_alike(once + [text.encode().decode("sloppy-windows-1252") for text in once[:2]])


def test_real_text_that_resembles_mojibake_is_kept():
    assert_cleaned_alike(["SÃO PAULO", "Âge d'or", "IRMÃ e MAÇÃ", "NESTLÉ® CAFÉ…"])
