import os
from fractions import Fraction

import pytest

from support.media import colourful_frames, disk_with_room_for, mean_difference, read_frames, stream_of
from support.programs import run


def write_video(path, frames, fps=16, **options):
    pixels = path.parent.parent / "pixels.rgb"
    frames.tofile(pixels)
    return run("write_video_probe", pixels, frames.shape[2], frames.shape[1], fps, path, **options)


@pytest.mark.parametrize(("count", "fps"), [(1, 16), (9, 16), (21, Fraction(30000, 1001))])
def test_a_player_shows_the_frames_in_their_colours_at_their_rate(tmp_path, count, fps):
    frames = colourful_frames(count, 256, 192)
    path = tmp_path / "out/a: 100%d.mp4"
    write_video(path, frames, float(fps))

    stream = stream_of(path)
    assert (stream["codec_name"], stream["pix_fmt"], stream["color_range"]) == ("h264", "yuv420p", "tv")
    assert {stream[tag] for tag in ["color_space", "color_primaries", "color_transfer"]} == {"bt709"}
    assert Fraction(stream["r_frame_rate"]) == fps
    assert float(stream["duration"]) == pytest.approx(count / fps, abs=1e-3)
    assert mean_difference(read_frames(path, 256, 192), frames) < 2


def test_the_same_frames_give_the_same_bytes_whatever_the_heap_held(tmp_path):
    paths = [tmp_path / f"out/{filler}.mp4" for filler in (1, 77, 165, 254)]
    for path in paths:
        write_video(path, colourful_frames(9, 64, 64), env=os.environ | {"MALLOC_PERTURB_": path.stem})
    assert len({path.read_bytes() for path in paths}) == 1


def test_a_full_disk_leaves_the_earlier_video(tmp_path):
    path = tmp_path / "out/a.mp4"
    write_video(path, colourful_frames(1))
    earlier = path.read_bytes()

    result = write_video(path, colourful_frames(9), code=2, preexec_fn=disk_with_room_for(1000))

    assert "a.mp4: cannot be written" in result.stderr
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == earlier
