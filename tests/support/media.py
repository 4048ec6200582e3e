"""Makes test media with the ffmpeg program, and reads media back with it."""

import json
import resource
import signal
import subprocess

import numpy as np

LOSSLESS = "-c:v libx264 -preset ultrafast -qp 0"


def ffmpeg(*arguments, stdin=None):
    """Strings are split at spaces; paths are passed whole."""
    words = []
    for argument in arguments:
        words += argument.split() if isinstance(argument, str) else [f"file:{argument}"]
    result = subprocess.run(["ffmpeg", "-v", "error", "-y", *words], input=stdin, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


def stream_of(path):
    command = "ffprobe -v error -count_frames -select_streams v:0 -show_streams -of json"
    return json.loads(subprocess.check_output([*command.split(), f"file:{path}"]))["streams"][0]


def write_frames(path, frames, fps=8, options=LOSSLESS):
    """Encodes RGB bytes [frames, height, width, 3]."""
    path.parent.mkdir(parents=True, exist_ok=True)
    source = f"-f rawvideo -pix_fmt rgb24 -s {frames.shape[2]}x{frames.shape[1]} -r {fps} -i -"
    ffmpeg(source, options, path, stdin=frames.tobytes())
    return path


def read_frames(path, width, height, filters="null"):
    """Every frame as the ffmpeg program shows it, after `filters`."""
    output = f"-vf {filters} -fps_mode passthrough -sws_flags accurate_rnd+full_chroma_int"
    pixels = ffmpeg("-i", path, output, "-f rawvideo -pix_fmt rgb24 -")
    return np.frombuffer(pixels, np.uint8).reshape(-1, height, width, 3)


def colourful_frames(count, width=64, height=48, seed=0):
    """Smooth waves of colour that drift, with no symmetry."""
    t, y, x = np.meshgrid(
        np.arange(count), np.arange(height) / height, np.arange(width) / width, indexing="ij"
    )
    waves = np.random.default_rng(seed).uniform(1, 6, (3, 3))
    channels = [np.sin(a * x + b * y + c + t / 8) for a, b, c in waves]
    return (128 + 100 * np.stack(channels, -1)).astype(np.uint8)


def numbered_frames(count, width=64, height=48):
    """Each frame shows its number in binary, as eight stripes."""
    bits = (np.arange(count)[:, None] >> (np.arange(width) * 8 // width)) & 1
    return np.broadcast_to(bits[:, None, :, None] * 255, (count, height, width, 3)).astype(np.uint8)


def numbers_of(frames):
    stripes = frames.reshape(len(frames), frames.shape[1], 8, -1).mean((1, 3)) > 128
    return (stripes << np.arange(8)).sum(1).tolist()


def mean_difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(float) - second).mean()


def disk_with_room_for(size):
    """A preexec_fn under which no file grows past `size`: writes fail as they do on a full disk."""

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    return limit
