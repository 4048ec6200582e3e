import json

import pytest

from support.programs import run

PEER_KEYS = [
    "device",
    "model",
    "lora",
    "setup",
    "shape",
    "tokens",
    "attention",
    "recompute",
    "first_step_s",
    "step_s",
    "model_tflops",
    "peak_gib",
]


def bench(*arguments, program="reelflow", **options):
    return run(program, "bench", *arguments, "--device", "cpu", "--steps", 1, **options)


@pytest.mark.parametrize("program", ["reelflow", "reelflow_bench"])
def test_a_line_for_each_setup_and_shape(program):
    result = bench(
        "2x5x32x48", "1x1x16x16", "--model", "tiny", "--lora", 4, "--setup", "stock", "tuned", program=program
    )
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert all(list(line)[: len(PEER_KEYS)] == PEER_KEYS for line in lines)
    assert [(line["setup"], line["tokens"], line["recompute"]) for line in lines] == [
        ("stock", 24, "all"),
        ("stock", 1, "all"),
        ("tuned", 24, "none"),
        ("tuned", 1, "none"),
    ]


def test_a_shape_that_cannot_fit_is_a_line_and_a_wrong_one_an_error():
    assert json.loads(bench("1x4093x16384x16384", "--model", "14b").stdout)["error"] == "out of memory"
    assert "is not a shape" in bench("81x480x832", code=2).stderr
    assert "try 77" in bench("1x80x480x832", code=2).stderr
