"""The hub client against a mock on loopback, and its cache against huggingface_hub's."""

import hashlib
import json
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import filelock
import huggingface_hub
import pytest

from support.mock_hub import MODEL, MockHub
from support.programs import BIN, run

CONFIG = "vae/config.json"
WEIGHTS = "vae/diffusion_pytorch_model.safetensors"
SIZE = 300_000
SHARDS = ["text_encoder/part 1.safetensors", "text_encoder/part#2.safetensors"]
INDEX = "text_encoder/model.safetensors.index.json"
FILES = {
    CONFIG: b'{"z_dim": 16}',
    WEIGHTS: random.Random(0).randbytes(SIZE),
    INDEX: json.dumps({"weight_map": {name: Path(name).name for name in SHARDS}}).encode(),
    SHARDS[0]: b"a" * 1024,
    SHARDS[1]: b"b" * 2048,
    "empty.txt": b"",
}
ETAG = hashlib.sha256(FILES[WEIGHTS]).hexdigest()


class User:
    """Runs the probe with a home of its own, and none of this machine's hub or proxy settings."""

    def __init__(self, home, endpoint):
        self.home = home
        self.cache = home / ".cache/huggingface/hub"
        self.partial = self.cache / f"models--owner--model/blobs/{ETAG}.incomplete"
        self.environment = {"HOME": str(home), "HF_ENDPOINT": endpoint}
        self.started = []

    def run(self, *arguments, model=MODEL, **options):
        return run("model_files_probe", model, *arguments, env=self.environment, cwd=self.home, **options)

    def paths(self, *arguments):
        return [Path(line) for line in self.run(*arguments).stdout.splitlines()]

    def read(self, name):
        return self.paths("fetch", name)[0].read_bytes()

    def refusal(self, name, **options):
        return self.run("fetch", name, code=2, **options).stderr

    def start(self, name):
        command = [BIN / "model_files_probe", MODEL, "fetch", name]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.started.append(subprocess.Popen(command, env=self.environment, **pipes))
        return self.started[-1]

    def start_and_stall(self, hub):
        hub.faults = ["stall"]
        process = self.start(WEIGHTS)
        assert hub.stalled.wait(20)
        while self.partial.stat().st_size < SIZE // 2:
            assert process.poll() is None
            time.sleep(0.01)
        return process


@pytest.fixture
def hub():
    mock = MockHub(FILES)
    yield mock
    mock.close()


@pytest.fixture
def user(hub, tmp_path):
    user = User(tmp_path, hub.endpoint)
    yield user
    for process in user.started:
        process.kill()
        process.communicate()


def wait_until_blocked(process):
    assert any("Waiting for another process" in line for line in process.stderr)


@pytest.mark.parametrize("name", FILES)
def test_a_file_arrives_whole(name, user):
    assert user.read(name) == FILES[name]


def test_a_download_states_its_size_and_shows_progress(user):
    result = user.run("weights", "text_encoder")
    assert [Path(line).read_bytes() for line in result.stdout.splitlines()] == [
        FILES[name] for name in SHARDS
    ]
    assert "and 1 more of owner/model: 3.0 KiB" in result.stderr
    assert "3.0 KiB of 3.0 KiB" in result.stderr


def test_a_cached_model_needs_no_request(hub, user):
    def use():
        return user.paths("weights", "text_encoder"), user.run("has", INDEX, "absent.json").stdout

    first = use()
    hub.requests.clear()
    assert use() == first
    assert first[1] == "yes\nno\n"
    assert hub.requests == []


def test_huggingface_hub_reads_our_cache(user):
    for path, name in zip(user.paths("fetch", CONFIG, WEIGHTS), (CONFIG, WEIGHTS), strict=True):
        assert huggingface_hub.hf_hub_download(
            MODEL, name, cache_dir=user.cache, local_files_only=True
        ) == str(path)
    report = huggingface_hub.scan_cache_dir(user.cache)
    assert report.warnings == []
    assert report.size_on_disk == SIZE + len(FILES[CONFIG])


def test_we_read_and_complete_the_cache_of_huggingface_hub(hub, user, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    hub.storage = hub.storage.replace("127.0.0.1", "localhost")  # It tells storage from the hub by name.
    theirs = huggingface_hub.hf_hub_download(
        MODEL, WEIGHTS, cache_dir=user.cache, endpoint=hub.endpoint, token=False
    )
    hub.requests.clear()
    assert user.paths("weights", "vae") == [Path(theirs)]
    assert hub.requests == []
    assert user.paths("fetch", CONFIG) == [Path(theirs).with_name("config.json")]


def test_the_rest_of_a_model_comes_from_the_same_commit(hub, user):
    user.read(CONFIG)
    old, hub.commit = hub.commit, "2" * 40
    hub.commits[hub.commit] = FILES | {WEIGHTS: b"newer"}
    assert user.read(WEIGHTS) == FILES[WEIGHTS]
    del hub.commits[old]
    assert "refs/main to fetch the current one" in user.refusal(INDEX)


def test_a_deleted_blob_is_fetched_again(user):
    user.paths("fetch", WEIGHTS)[0].resolve().unlink()
    assert user.read(WEIGHTS) == FILES[WEIGHTS]


@pytest.mark.parametrize(
    ("variables", "root"),
    [
        ({"XDG_CACHE_HOME": "~/xdg"}, "xdg/huggingface/hub"),
        ({"HF_HOME": "$HOME/hf", "XDG_CACHE_HOME": "~/xdg"}, "hf/hub"),
        ({"HUGGINGFACE_HUB_CACHE": "old", "HF_HOME": "~/hf"}, "old"),
        ({"HF_HUB_CACHE": "${HOME}/new", "HUGGINGFACE_HUB_CACHE": "old"}, "new"),
    ],
)
def test_variables_place_the_cache(variables, root, hub, user):
    user.environment |= variables
    assert user.paths("fetch", CONFIG) == [
        user.home / root / "models--owner--model/snapshots" / hub.commit / CONFIG
    ]


@pytest.mark.parametrize(
    ("variables", "token"),
    [
        ({}, "Bearer from-login"),
        ({"HF_TOKEN_PATH": "~/other"}, "Bearer from-other"),
        ({"HF_TOKEN": "given", "HF_TOKEN_PATH": "~/other"}, "Bearer given"),
        ({"HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}, None),
    ],
)
def test_the_token_goes_to_the_hub_and_nowhere_else(variables, token, hub, user):
    user.cache.mkdir(parents=True)
    (user.cache.parent / "token").write_text("from-login\n")
    (user.home / "other").write_text("from-other")
    user.environment |= variables
    user.paths("fetch", CONFIG, WEIGHTS)
    assert {(request.server, request.token) for request in hub.requests} == {
        ("hub", token),
        ("storage", None),
    }


def test_a_malformed_token_is_neither_sent_nor_shown(hub, user):
    user.environment["HF_TOKEN"] = "secret\r\nHeader: value"
    message = user.refusal(CONFIG)
    assert "HF_TOKEN" in message and "secret" not in message
    assert hub.requests == []


@pytest.mark.parametrize(
    ("faults", "ranges"),
    [
        (["drop", "drop"], [None, "bytes=150000-", "bytes=225000-"]),
        (["short"], [None, "bytes=150000-"]),
        (["drop", "no range"], [None, "bytes=150000-"]),
        ([503], [None, None]),
    ],
)
def test_a_broken_download_goes_on(faults, ranges, hub, user):
    hub.faults = list(faults)
    assert user.read(WEIGHTS) == FILES[WEIGHTS]
    assert [request.range for request in hub.downloads()] == ranges


@pytest.mark.parametrize(
    ("faults", "words"),
    [
        (["too long"], "more than the 300000 bytes"),
        (["drop", "bad range"], "another part"),
        ([403], "status 403"),
    ],
)
def test_wrong_bytes_never_enter_the_cache(faults, words, hub, user):
    hub.faults = list(faults)
    assert words in user.refusal(WEIGHTS)
    assert user.read(WEIGHTS) == FILES[WEIGHTS]


@pytest.mark.parametrize(
    ("how", "code"), [(signal.SIGTERM, 128 + signal.SIGTERM), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_a_stalled_download_stops_and_the_next_run_resumes(how, code, hub, user):
    process = user.start_and_stall(hub)
    process.send_signal(how)
    assert process.wait(10) == code
    assert "146.5 KiB is here already" in user.run("fetch", WEIGHTS).stderr
    assert hub.downloads()[-1].range == "bytes=150000-"
    assert user.read(WEIGHTS) == FILES[WEIGHTS]


def test_two_processes_download_once(hub, user):
    first = user.start_and_stall(hub)
    second = user.start(WEIGHTS)
    wait_until_blocked(second)
    hub.released.set()
    for process in first, second:
        assert process.wait(20) == 0
        assert Path(process.stdout.read().strip()).read_bytes() == FILES[WEIGHTS]
    assert len(hub.downloads()) == 1


def test_the_lock_of_huggingface_hub_is_respected_until_a_stop(hub, user):
    with filelock.FileLock(user.cache / f".locks/models--owner--model/{ETAG}.lock"):
        process = user.start(WEIGHTS)
        wait_until_blocked(process)
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 128 + signal.SIGINT
    assert hub.downloads() == []


def test_a_download_that_cannot_fit_is_refused_before_it_starts(hub, user):
    hub.headers = {"X-Linked-Size": 2**50}
    assert "the download needs 1024.0 TiB; free some disk space" in user.refusal(WEIGHTS)
    assert hub.downloads() == []


def test_a_disk_that_fills_keeps_what_arrived(hub, user):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert "free some disk space" in user.refusal(WEIGHTS, preexec_fn=limit_file_size)
    assert user.read(WEIGHTS) == FILES[WEIGHTS]
    assert hub.downloads()[-1].range == "bytes=1000-"


@pytest.mark.parametrize("header", ["X-Repo-Commit", "X-Linked-Etag"])
def test_names_from_the_server_stay_inside_the_cache(header, hub, user):
    hub.headers = {header: "../../../../../escaped" + "0" * 20}
    assert "without a proper commit, etag and size" in user.refusal(WEIGHTS)
    assert not list(user.home.rglob("escaped*"))


def test_a_redirect_to_a_local_file_or_in_a_loop_is_refused(hub, user):
    (user.home / "private").write_bytes(FILES[WEIGHTS])
    hub.headers = {"Location": (user.home / "private").as_uri()}
    assert "not https" in user.refusal(WEIGHTS)
    hub.headers = {"Location": f"/{MODEL}/resolve/main/{CONFIG}"}
    assert "in a loop" in user.refusal(CONFIG)


def test_each_refusal_of_the_hub_is_explained(hub, user):
    assert "owner/typo: is not a folder, and" in user.refusal(CONFIG, model="owner/typo")
    assert not user.cache.exists()
    assert "has no absent.json" in user.refusal("absent.json")
    hub.refusals = [(401, "GatedRepo")]
    assert f"is gated; accept its terms at {hub.endpoint}/{MODEL}" in user.refusal(CONFIG)


def test_a_busy_hub_is_asked_again(hub, user):
    hub.refusals = [(429, ""), (503, "")]
    assert user.read(CONFIG) == FILES[CONFIG]


@pytest.mark.parametrize(
    ("variables", "words"),
    [({"HF_HUB_OFFLINE": "1"}, "unset HF_HUB_OFFLINE"), ({"TRANSFORMERS_OFFLINE": "Yes"}, "is switched off")],
)
def test_offline_only_the_cache_serves(variables, words, hub, user):
    user.read(CONFIG)
    hub.requests.clear()
    user.environment |= variables
    assert user.run("has", CONFIG, "unheard-of.json").stdout == "yes\nno\n"
    assert words in user.run("weights", "vae", code=2).stderr
    assert hub.requests == []


def test_without_a_network_only_the_cache_serves(hub, user):
    user.read(CONFIG)
    hub.close()
    assert user.read(CONFIG) == FILES[CONFIG]
    assert f"has no {WEIGHTS} in the cache, and {hub.endpoint} cannot be reached" in user.refusal(WEIGHTS)
    assert "neither a folder nor in the cache" in user.run("has", CONFIG, model="owner/other", code=2).stderr
