"""Reading clips, against the ffmpeg program and against frames whose content is known."""

import json
import os
import re
import socket
import struct

import numpy as np
import pytest
from PIL import Image, ImageOps

from support.media import (
    LOSSLESS,
    colourful_frames,
    ffmpeg,
    mean_difference,
    numbered_frames,
    numbers_of,
    read_frames,
    stream_of,
    write_frames,
)
from support.programs import run

RGB = "-c:v libx264rgb -preset ultrafast -qp 0"


def read(path, width=64, height=48, fps=8, most=81, **options):
    pixels = path.parent / "pixels.rgb"
    facts = json.loads(run("read_clip_probe", path, width, height, fps, most, pixels, **options).stdout)
    return np.fromfile(pixels, np.uint8).reshape(-1, height, width, 3), facts


def refusal(path):
    return run("read_clip_probe", path, 64, 48, 8, 81, path.parent / "pixels.rgb", code=2).stderr


def noise(count, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, 48, 64, 3), np.uint8)


def set_display_matrix(path, a, b, c, d):
    content = bytearray(path.read_bytes())
    fixed = [round(value * 65536) for value in (a, b, 0, c, d)]
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, *fixed)
    path.write_bytes(content)


@pytest.mark.parametrize(
    "matrix",
    [(a, 0, 0, d) for a in (1, -1) for d in (1, -1)] + [(0, b, c, 0) for b in (1, -1) for c in (1, -1)],
)
def test_a_clip_is_turned_and_flipped_as_the_ffmpeg_program_shows_it(tmp_path, matrix):
    path = write_frames(tmp_path / "a.mp4", colourful_frames(2), options=RGB)
    set_display_matrix(path, *matrix)
    size = [48, 64] if matrix[1] else [64, 48]

    frames, facts = read(path, *size)

    assert facts["size"] == size
    assert np.array_equal(frames, read_frames(path, *size))


def test_a_turn_by_another_angle_is_refused(tmp_path):
    path = write_frames(tmp_path / "a.mp4", colourful_frames(2))
    set_display_matrix(path, 0.866, 0.5, -0.5, 0.866)
    assert "not a multiple of 90 degrees" in refusal(path)


@pytest.mark.parametrize(
    ("name", "orientation"),
    [(name, turn) for name in ["a.jpg", "a.png"] for turn in range(1, 9)] + [("a.webp", 6), ("a.tif", 8)],
)
def test_a_still_is_turned_by_its_exif_tag(tmp_path, name, orientation):
    stored = Image.fromarray(colourful_frames(1)[0])
    exif = stored.getexif()
    exif[0x0112] = orientation
    lossy = {"quality": 100, "subsampling": 0} if name == "a.jpg" else {"lossless": True}
    stored.save(tmp_path / name, exif=exif, **lossy)
    upright = ImageOps.exif_transpose(stored)

    frames, facts = read(tmp_path / name, *upright.size)

    assert (facts["size"], facts["frames"]) == (list(upright.size), 1)
    assert mean_difference(frames[0], np.array(upright)) < 1


def test_wide_pixels_are_made_square_before_the_turn(tmp_path):
    shown = colourful_frames(1, 128, 48)
    path = write_frames(tmp_path / "a.mp4", shown, options=f"-vf scale=64:48,setsar=2 {RGB}")
    set_display_matrix(path, 0, 1, -1, 0)

    frames, facts = read(path, 48, 128)

    assert facts["size"] == [48, 128]
    assert mean_difference(frames, np.rot90(shown, -1, (1, 2))) < 1


@pytest.mark.parametrize("levels", ["tv", "pc"])
@pytest.mark.parametrize(
    ("matrix", "tag"), [("bt601", "bt470bg"), ("bt709", "bt709"), ("bt2020", "bt2020nc")]
)
@pytest.mark.parametrize("pixel_format", ["yuv444p", "yuv444p10le"])
def test_colours_follow_the_matrix_and_range(tmp_path, matrix, tag, levels, pixel_format):
    original = colourful_frames(1)
    convert = f"-vf scale=out_color_matrix={matrix}:out_range={levels},format={pixel_format}"
    path = write_frames(
        tmp_path / "a.mkv", original, options=f"{convert} -colorspace {tag} -color_range {levels} -c:v ffv1"
    )
    assert mean_difference(read(path)[0], original) < 1


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_hdr_is_tone_mapped_as_the_ffmpeg_program_does_it(tmp_path, transfer):
    to_hdr = f"format=gbrp,zscale=tin=bt709:pin=bt709:t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=300"
    to_hdr += ",format=yuv444p10le"
    tags = f"-color_trc {transfer} -color_primaries bt2020 -colorspace bt2020nc -color_range tv"
    path = write_frames(tmp_path / "a.mkv", colourful_frames(1), options=f"-vf {to_hdr} {tags} -c:v ffv1")
    to_sdr = "zscale=t=linear:npl=100,format=gbrpf32le,zscale=p=bt709,tonemap=hable:desat=0"
    to_sdr += ",zscale=t=bt709,format=gbrp"

    frames, _ = read(path)

    assert mean_difference(frames, read_frames(path, 64, 48, to_sdr)) < 2
    assert mean_difference(frames, read_frames(path, 64, 48)) > 10


def test_shrinking_does_not_alias(tmp_path):
    stripes = np.zeros((1, 480, 640, 3), np.uint8)
    stripes[:, :, ::3] = 255
    frames, _ = read(write_frames(tmp_path / "a.mp4", stripes, options=RGB))
    assert np.abs(frames[:, :, 2:-2] - 85.0).max() <= 3


@pytest.mark.parametrize(("width", "height"), [(32, 48), (64, 16)])
def test_the_crop_is_about_the_centre(tmp_path, width, height):
    original = noise(1)
    top, left = (48 - height) // 2, (64 - width) // 2
    frames, _ = read(write_frames(tmp_path / "a.mp4", original, options=RGB), width, height)
    assert np.array_equal(frames, original[:, top : top + height, left : left + width])


@pytest.mark.parametrize("count", [80, 81])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", "-c:v libx264 -pix_fmt yuv420p"),
        ("a.mkv", "-c:v libx264 -pix_fmt yuv420p"),
        ("a.ts", "-c:v libx264 -pix_fmt yuv420p"),
        ("a.flv", "-c:v libx264 -pix_fmt yuv420p"),
        ("a.avi", "-c:v mpeg4 -bf 2"),
        ("a.webm", "-c:v libvpx-vp9 -cpu-used 8"),
        ("a.gif", "-c:v gif"),
    ],
)
def test_at_its_own_rate_a_clip_keeps_every_frame(tmp_path, name, options, count):
    frames, facts = read(write_frames(tmp_path / name, numbered_frames(count), 16, options), fps=16)
    assert numbers_of(frames) == list(range(count))
    assert facts["frames"] == count


@pytest.mark.parametrize(
    ("rate", "expected"), [(24, [0, 1, 3, 4, 6, 7]), (30, [0, 2, 4, 6, 7, 9]), (8, [0, 0, 1, 1, 2, 2])]
)
def test_another_rate_is_resampled_by_time(tmp_path, rate, expected):
    frames, _ = read(write_frames(tmp_path / "a.mkv", numbered_frames(rate), rate), fps=16)
    assert numbers_of(frames)[:6] == expected
    assert len(frames) == 16


def test_a_frame_stays_until_the_next_is_due(tmp_path):
    gap = r"-vf select=not(between(n\,3\,6)) -fps_mode passthrough"
    frames, _ = read(write_frames(tmp_path / "a.mp4", numbered_frames(10), 8, f"{gap} {LOSSLESS}"))
    assert numbers_of(frames) == [0, 1, 2, 2, 2, 2, 2, 7, 8, 9]


def test_an_edit_list_hides_frames_that_the_header_counts(tmp_path):
    whole = write_frames(tmp_path / "whole.mp4", numbered_frames(40))
    ffmpeg("-ss 2 -i", whole, "-c copy", tmp_path / "a.mp4")

    frames, facts = read(tmp_path / "a.mp4")

    assert stream_of(tmp_path / "a.mp4")["nb_frames"] == "40"
    assert (numbers_of(frames), facts["frames"]) == (list(range(16, 40)), 24)


@pytest.mark.parametrize("start", range(1, 5))
def test_a_clip_cut_from_an_open_group_of_pictures_is_sound(tmp_path, start):
    options = "-c:v libx264 -x264-params open-gop=1:keyint=11:scenecut=0:b-adapt=0"
    whole = write_frames(tmp_path / "whole.mp4", numbered_frames(80), options=options)
    ffmpeg(f"-ss {start * 2} -i", whole, "-c copy", tmp_path / "a.mp4")
    assert numbers_of(read(tmp_path / "a.mp4")[0]) == numbers_of(read_frames(tmp_path / "a.mp4", 64, 48))


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", "-c:v libx264"), ("a.avi", "-c:v mpeg4 -bf 2"), ("a.ts", "-c:v libx264")]
)
def test_the_unused_rest_is_counted(tmp_path, name, options):
    frames, facts = read(write_frames(tmp_path / name, numbered_frames(200), 25, options), fps=25, most=5)
    assert numbers_of(frames) == [0, 1, 2, 3, 4]
    assert facts["frames"] == 200
    assert facts["seconds"] == pytest.approx(8, abs=0.05)


def test_a_change_of_size_midway_is_followed(tmp_path):
    frames = numbered_frames(8, 128, 96)
    write_frames(tmp_path / "1.h264", frames[:4])
    write_frames(tmp_path / "2.h264", frames[4:, ::2, ::2])
    stream = (tmp_path / "1.h264").read_bytes() + (tmp_path / "2.h264").read_bytes()
    ffmpeg("-r 8 -f h264 -i - -c copy", tmp_path / "a.avi", stdin=stream)
    assert numbers_of(read(tmp_path / "a.avi")[0]) == list(range(8))


def test_a_second_picture_in_a_photo_does_not_make_it_a_clip(tmp_path):
    first, second = (Image.fromarray(frame) for frame in numbered_frames(2))
    first.save(tmp_path / "a.jpg", "MPO", save_all=True, append_images=[second])
    frames, facts = read(tmp_path / "a.jpg")
    assert (numbers_of(frames), facts["frames"]) == ([0], 1)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", "-c:v libx264 -movflags faststart"),
        ("a.mkv", "-c:v libx264"),
        ("a.avi", "-c:v mpeg4"),
        ("a.jpg", "-frames:v 1 -q 2"),
        ("a.png", "-frames:v 1"),
    ],
)
@pytest.mark.parametrize("harm", ["cut", "overwritten"])
def test_damage_is_refused_and_not_concealed(tmp_path, name, options, harm):
    path = write_frames(tmp_path / name, noise(20), options=options)
    content = path.read_bytes()
    start, length = len(content) // 2, len(content) // 8
    rest = b"" if harm == "cut" else np.random.default_rng(0).bytes(length) + content[start + length :]
    path.write_bytes(content[:start] + rest)
    assert re.search(f"{name}: is (damaged|not a readable)", refusal(path))


def test_damage_past_the_frames_used_is_only_noted(tmp_path):
    path = write_frames(tmp_path / "a.mp4", noise(120), options=f"{RGB} -movflags faststart")
    os.truncate(path, path.stat().st_size * 3 // 4)

    frames, facts = read(path, most=5)

    assert np.array_equal(frames, noise(120)[:5])
    assert "damaged" in facts["later_damage"]


def test_files_without_footage_say_why(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "text.mp4").write_text("404 Not Found")
    ffmpeg("-f lavfi -i sine=d=0.1", tmp_path / "sound.mp4")
    Image.new("1", (8200, 8200)).save(tmp_path / "huge.png")

    assert "empty.mp4: is empty" in refusal(tmp_path / "empty.mp4")
    assert "is not a readable clip or picture" in refusal(tmp_path / "text.mp4")
    assert "has no video stream" in refusal(tmp_path / "sound.mp4")
    assert "more pixels than the limit of 8192x8192" in refusal(tmp_path / "huge.png")


PLAYLISTS = {
    "hls": "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n",
    "concat": "ffconcat version 1.0\nfile '{}'\n",
    "dash": '<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" '
    'profiles="urn:mpeg:dash:profile:isoff-on-demand:2011">'
    '<Period><AdaptationSet contentType="video"><Representation id="1" mimeType="video/mp4">'
    "<BaseURL>{}</BaseURL></Representation></AdaptationSet></Period></MPD>",
}


@pytest.mark.parametrize("playlist", PLAYLISTS)
def test_a_playlist_opens_no_other_file_or_address(tmp_path, playlist):
    other = write_frames(tmp_path / "other.ts", numbered_frames(8))
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in [other.name, other, f"http://127.0.0.1:{server.getsockname()[1]}/other.ts"]:
            (tmp_path / "a.mp4").write_text(PLAYLISTS[playlist].format(target))
            # Newer FFmpegs do not even recognise HLS under another name.
            assert re.search("a.mp4: is (a playlist|not a readable clip)", refusal(tmp_path / "a.mp4"))
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("name", ["%d.png", "concat:0.png|1.png", "-i.png", "a b?#*.png"])
def test_a_name_is_only_a_name(tmp_path, name):
    for frame, file in zip(numbered_frames(3), ["0.png", "1.png", name], strict=True):
        Image.fromarray(frame).save(tmp_path / file)
    run("read_clip_probe", name, 64, 48, 8, 81, "pixels.rgb", cwd=tmp_path)
    assert numbers_of(np.fromfile(tmp_path / "pixels.rgb", np.uint8).reshape(-1, 48, 64, 3)) == [2]
