"""The cross-encoder on the real model, and each way in which it can be out of reach."""

import json
import math
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import combinations, islice
from pathlib import Path

import psutil
import pytest
from huggingface_hub import constants

from grepseek import GrepSeekError
from grepseek.base.hub import hub_file
from grepseek.corpus.demo import DEMO_CORPUS
from grepseek.runtime.encoders import converted, hosted
from grepseek.runtime.encoders.cross_encoder import (
    CrossEncoder,
    load_cross_encoder,
    load_multilingual_cross_encoder,
)
from grepseek.runtime.encoders.hosted import EncoderUnavailable
from grepseek.runtime.encoders.models import CAREFUL, MULTILINGUAL, SENTENCE_ENCODER
from tests.conftest import fetched

NAME = "cross-encoder/ms-marco-MiniLM-L6-v2"
QUESTION = "Who designed the Sydney Opera House?"
PASSAGES = ["The Sydney Opera House was designed by Jørn Utzon.", "Bananas are rich in potassium."]
LONG = ["The harbour has many ferries. " * 60] * 16
PRELUDE = f"""
import os, sys, time
from grepseek.runtime.encoders.cross_encoder import load_cross_encoder
def score():
    return load_cross_encoder().score({QUESTION!r}, {PASSAGES!r})
"""


@pytest.fixture(scope="module")
def expected():
    """The scores of PASSAGES. Only a failed download is a reason to skip."""
    try:
        return load_cross_encoder().score(QUESTION, PASSAGES)
    except EncoderUnavailable as error:
        if "cannot fetch" not in str(error):
            raise
        pytest.skip(str(error))


@pytest.fixture
def encoder(expected):
    return load_cross_encoder()


@pytest.fixture
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def worker_of(pid=None):
    children = [each for each in psutil.Process(pid).children() if not has_ended(each)]
    [worker] = [each for each in children if NAME in " ".join(each.cmdline())]
    return worker


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def wait_until_ended(process):
    deadline = time.monotonic() + 30
    while not has_ended(process):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def program(code, cwd=None, **variables):
    return subprocess.Popen(
        [sys.executable, "-P", "-c", PRELUDE + code],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        cwd=cwd,
        env={**os.environ, **{name: str(value) for name, value in variables.items()}},
        start_new_session=True,
    )


def output(code, **options):
    with program(code, **options) as process:
        out, err = process.communicate(timeout=120)
    assert (process.returncode, err) == (0, "")
    return out


def test_cosines_agree_with_those_of_the_model_that_was_quantised(encoder):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    files = ("config.json", "tokenizer.json", "model.safetensors")
    name = "sentence-transformers/all-MiniLM-L6-v2"
    folder = fetched(lambda: [hub_file(name, file, kind="model", remedy="") for file in files])[0].parent
    tokenizer, model = (
        transformers.BertTokenizerFast.from_pretrained(folder),
        transformers.AutoModel.from_pretrained(folder),
    )
    passages = [*PASSAGES, LONG[0]]
    encoded = (
        tokenizer(text, truncation=True, max_length=100, return_tensors="pt")
        for text in [QUESTION, *passages]
    )
    with torch.no_grad():
        theirs = torch.nn.functional.normalize(
            torch.cat([model(**each).last_hidden_state.mean(1) for each in encoded])
        )
    ours = torch.tensor(encoder.cosines(QUESTION, passages, 100))
    assert torch.allclose(ours, theirs[1:] @ theirs.T, atol=0.04)


@pytest.mark.parametrize(
    ("source", "load", "error"),
    [(CAREFUL, load_cross_encoder, 0.25), (MULTILINGUAL, load_multilingual_cross_encoder, 0.8)],
)
def test_scores_agree_with_transformers(source, load, error):
    encoder = fetched(load)
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    try:
        folder = hub_file(source.name, "config.json", kind="model", remedy="").parent
    except GrepSeekError as reason:
        pytest.skip(str(reason))
    with Path(DEMO_CORPUS).open() as lines:
        passages = [*PASSAGES, LONG[0], *(json.loads(line)["contents"] for line in islice(lines, 20))]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    pairs = tokenizer(
        [QUESTION] * len(passages), passages, truncation="only_second", max_length=128, padding=True
    )
    with torch.no_grad():
        theirs = model(**pairs.convert_to_tensors("pt")).logits[:, 0].tolist()
    ours = encoder.score(QUESTION, passages, tokens=128)
    assert ours == pytest.approx(theirs, abs=error)
    for (a, our_a), (b, our_b) in combinations(sorted(zip(theirs, ours, strict=True)), 2):
        assert our_a < our_b or b - a < error


def test_the_answer_scores_higher_whatever_is_scored_beside_it(encoder, expected):
    assert (encoder.name, load_cross_encoder()) == (NAME, encoder)
    assert expected[0] > 5 and expected[1] < -5
    assert encoder.score(QUESTION, PASSAGES * 20) == expected * 20
    assert encoder.score(QUESTION, []) == []


@pytest.mark.parametrize(
    "text", ["", " \n\0", "\ud800 a\udcff", "[SEP] [CLS]", "東京 🙂", "word " * 10**6], ids=len
)
@pytest.mark.parametrize("tokens", [0, 64, 10_000])
def test_any_text_is_scored(encoder, text, tokens):
    scores = encoder.score(text, [text, PASSAGES[0]], tokens=tokens)
    assert len(scores) == 2 and all(map(math.isfinite, scores))


def test_what_is_past_the_limit_is_not_read_and_a_long_question_leaves_room(encoder):
    plain, with_answer = encoder.score(QUESTION, [LONG[0], LONG[0] + PASSAGES[0]], tokens=64)
    assert plain == with_answer
    answer, other = encoder.score(QUESTION * 100, PASSAGES, tokens=64)
    assert answer > other


def test_threads_get_their_own_scores(encoder, expected):
    with ThreadPoolExecutor(6) as pool:
        scores = pool.map(lambda n: load_cross_encoder().score(QUESTION, [PASSAGES[n % 2]])[0], range(40))
    assert list(scores) == expected * 20


@pytest.mark.parametrize(
    ("number", "cause"), [(signal.SIGKILL, "ended"), (signal.SIGTERM, "ended"), (signal.SIGILL, "AVX2")]
)
def test_a_dead_worker_is_reported_and_replaced(encoder, expected, number, cause):
    threading.Timer(0.1, worker_of().send_signal, [number]).start()
    with pytest.raises(EncoderUnavailable, match=cause):
        encoder.score(QUESTION, LONG * 100)
    assert load_cross_encoder().score(QUESTION, PASSAGES) == expected


def test_loading_replaces_a_worker_that_died_while_idle(encoder, expected):
    worker = worker_of()
    worker.kill()
    os.waitid(os.P_PID, worker.pid, os.WEXITED | os.WNOWAIT)
    assert load_cross_encoder().score(QUESTION, PASSAGES) == expected


def test_a_worker_that_hangs_is_ended(encoder, monkeypatch):
    worker = worker_of()
    worker.suspend()
    monkeypatch.setattr(hosted, "REPLY_SECONDS", 0.2)
    with pytest.raises(EncoderUnavailable, match="did not answer"):
        encoder.score(QUESTION, PASSAGES)
    assert has_ended(worker)


def test_ctrl_c_leaves_no_stale_reply_and_prints_nothing(expected):
    code = f"""
import signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
encoder = load_cross_encoder()
try:
    threading.Timer(0.2, os.killpg, [0, signal.SIGINT]).start()
    encoder.score("ferries", {LONG!r} * 100)
except KeyboardInterrupt:
    print(encoder.score({QUESTION!r}, {PASSAGES!r}))
"""
    assert json.loads(output(code)) == expected


def test_a_forked_child_and_its_parent_both_score(expected):
    code = f"""
import threading, warnings
warnings.simplefilter("ignore", DeprecationWarning)
busy = threading.Thread(target=load_cross_encoder().score, args=["ferries", {LONG!r}])
busy.start()
time.sleep(0.1)
if os.fork():
    os.wait()
    busy.join()
print(score())
"""
    assert list(map(json.loads, output(code).splitlines())) == [expected, expected]


def test_the_worker_opens_no_port_leaves_no_folder_and_ends_with_a_killed_parent(expected, tmp_path):
    temporary = tmp_path / ("long" * 40)
    temporary.mkdir()
    code = "score()\nif not os.fork(): print(flush=True)\nsys.stdin.read()"
    with program(code, TMPDIR=temporary) as process:
        process.stdout.readline()
        worker = worker_of(process.pid)
        assert worker.net_connections("inet") == []
        assert list(temporary.iterdir()) == []
        process.kill()
        wait_until_ended(worker)  # though the fork lives on


def test_a_later_load_needs_no_hub_no_heavy_import_and_no_module_of_the_users(expected, hub, tmp_path):
    for name in ("json", "tokenizers", "ctranslate2", "grepseek"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit(1)")
    scores, modules = output("print(score()); print(*sys.modules)", cwd=tmp_path).splitlines()
    assert (json.loads(scores), hub.requests) == (expected, [])
    assert not {"numpy", "tokenizers", "ctranslate2", "safetensors", "huggingface_hub"} & set(modules.split())


def test_two_first_uses_at_once_share_one_conversion(expected, empty_cache):
    with ThreadPoolExecutor() as pool:
        assert list(map(json.loads, pool.map(output, ["print(score())"] * 2))) == [expected] * 2
    files = ["config.json", "head.npz", "model.bin", "tokenizer.json", "vocabulary.json"]
    kept = sorted(path.name for path in empty_cache.glob("*/**/*") if path.is_file())
    assert kept == [".lock", *sorted([*files, *set(files) - {"head.npz"}])]


def test_a_damaged_model_is_named(expected, empty_cache):
    weights = converted.converted_encoder(CAREFUL).weights
    os.truncate(weights, 1 << 20)
    with pytest.raises(EncoderUnavailable, match=f"delete {weights.parents[1]} "):
        CrossEncoder().start()


def test_a_library_that_does_not_load_is_named(expected, monkeypatch, tmp_path):
    (tmp_path / "ctranslate2.py").write_text("raise ImportError('libgomp.so.1: cannot open it')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(EncoderUnavailable, match="libgomp"):
        CrossEncoder().start()


def test_a_platform_with_no_wheel_downloads_nothing(hub, empty_cache, monkeypatch):
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    with pytest.raises(EncoderUnavailable, match="needs ctranslate2"):
        CrossEncoder().start()
    assert hub.requests == []


def test_a_cache_that_cannot_be_written_downloads_nothing(hub, empty_cache):
    empty_cache.touch()
    with pytest.raises(EncoderUnavailable, match="cannot write the reranker to"):
        CrossEncoder().start()
    assert hub.requests == []


def test_offline_mode_is_named(hub, empty_cache, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(EncoderUnavailable, match="HF_HUB_OFFLINE is set"):
        CrossEncoder().start()


def test_the_model_that_is_missing_offline_is_named_at_each_use(expected, empty_cache, monkeypatch, tmp_path):
    converted.converted_encoder(CAREFUL)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "no downloads"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    encoder = CrossEncoder()
    for _ in range(2):
        with pytest.raises(
            EncoderUnavailable, match=f"cannot fetch {SENTENCE_ENCODER.name} .* HF_HUB_OFFLINE"
        ):
            encoder.start()


def test_a_failure_is_remembered_for_some_minutes(hub, empty_cache, monkeypatch):
    encoder, now = CrossEncoder(), time.monotonic
    for seconds, requests in [(0, 1), (60, 1), (600, 2)]:
        monkeypatch.setattr(time, "monotonic", lambda seconds=seconds: now() + seconds)
        with pytest.raises(EncoderUnavailable, match=r"cannot fetch .*404"):
            encoder.start()
        assert sum(NAME in path for _, path, _ in hub.requests) == requests


def test_a_damaged_download_is_named_and_not_kept(hub, empty_cache):
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        hub.add(NAME, name, b"{}", kind="model")
    with pytest.raises(EncoderUnavailable, match=r"damaged: delete .*models--cross-encoder--[\w-]+, and"):
        CrossEncoder().start()
    assert list(empty_cache.rglob("*model.bin*")) == []


@pytest.mark.parametrize("listens", [False, True])
def test_a_hub_that_refuses_or_is_silent_fails_soon(hub, empty_cache, monkeypatch, listens):
    monkeypatch.setattr(converted, "HUB_SECONDS", 1)
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if listens:
            server.listen()
        url = f"http://127.0.0.1:{server.getsockname()[1]}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url)
        # The second stands for another process.
        for cause in ["in 1 seconds", "when last tried"] if listens else ["refused", "refused"]:
            started = time.monotonic()
            with pytest.raises(EncoderUnavailable, match=cause):
                CrossEncoder().start()
            assert time.monotonic() - started < 5
