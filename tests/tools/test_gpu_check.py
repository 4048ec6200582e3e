"""The verdicts of `./dev gpu-check`, on made-up timings."""

import os
import sys
import time

from gpu_check import SHAPES, Runner, format_table, read_timings

TIMINGS = {
    (who, "tuned", lora, shape): seconds
    for who, seconds in (("ours", 1.0), ("peer", 1.25))
    for lora, shapes in SHAPES.items()
    for shape in shapes
}
ROW = ("ours", "tuned", 32, "1x33x480x832")


def test_it_passes_only_if_every_test_does_and_no_row_is_slower_or_missing():
    table, passed = format_table({"kernels": True}, TIMINGS)
    assert passed
    assert table.splitlines()[1].split() == [
        "full",
        "1x81x480x832",
        "1.0000",
        "-",
        "-",
        "1.2500",
        "-",
        "1.25",
        "ok",
    ]
    assert not format_table({"kernels": False}, TIMINGS)[1]
    assert not format_table({}, TIMINGS | {ROW: 1.26})[1]
    assert not format_table({}, {key: value for key, value in TIMINGS.items() if key != ROW})[1]


def test_what_a_late_command_printed_still_counts():
    line = '{"setup": "tuned", "lora": 32, "shape": "1x33x480x832", "step_s": 0.5}'
    script = f"import time; print('note\\n' + {line!r}, flush=True); time.sleep(60)"
    succeeded, output = Runner(dict(os.environ), time.monotonic() + 2).run(sys.executable, "-c", script)
    assert not succeeded
    assert read_timings("ours", output) == {ROW: 0.5}
