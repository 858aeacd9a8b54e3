"""Models that llama.cpp runs for us: converted ones, GGUF files, and those from a Hub repository."""

import gc
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

import grepseek
import grepseek.runtime.host_threads as host_threads
from grepseek.base.deadline import Cancelled
from grepseek.base.hub import hub_file
from grepseek.cli.main import main
from grepseek.models.default_model import DEFAULT_BASE
from grepseek.models.model import ContextOverflow, Request
from grepseek.models.settings import Settings
from grepseek.runtime.chat.conversion import LlamaCheckpoint
from grepseek.runtime.chat.converted import converted_chat_model
from grepseek.runtime.chat.gguf_files import find_gguf
from tests.folders import write_folder
from tests.models.tiny import save_random_model

pytest.importorskip("xllamacpp")

ASKED = [{"role": "user", "content": "What is the capital of France?"}]


@pytest.fixture(scope="module")
def weights():
    try:
        return converted_chat_model(DEFAULT_BASE).weights
    except grepseek.GrepSeekError as error:
        pytest.skip(str(error))


def greedy(name):
    return grepseek.LocalModel(str(name), temperature=0, max_tokens=12)


def server_of(model):
    return psutil.Process(model._runtime._host._process.pid)


def test_a_gguf_file_answers_with_no_port_and_leaves_nothing_behind(weights):
    model = greedy(weights)
    assert "Paris" in model.reply(ASKED).content
    assert (model.context_tokens, model.describe().servers) == (8192, ())
    server, folder = server_of(model), model._runtime._host.folder
    assert server.net_connections("inet") == [] != server.net_connections("unix")
    assert folder.stat().st_mode & 0o077 == 0
    with pytest.raises(ContextOverflow):
        model.reply([{"role": "user", "content": "1" * 9000}])
    del model
    gc.collect()
    assert not server.is_running() and not folder.exists()


def test_the_server_ends_with_a_parent_that_is_killed(weights):
    script = (
        "import grepseek, sys, time; model = grepseek.LocalModel(sys.argv[1]); "
        "print(model._runtime._host.folder, flush=True); time.sleep(600)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, weights], stdout=subprocess.PIPE, text=True
    ) as parent:
        folder = Path(parent.stdout.readline().strip())
        [server] = psutil.Process(parent.pid).children()
        parent.kill()
    psutil.wait_procs([server], timeout=10)
    assert not server.is_running() or server.status() == psutil.STATUS_ZOMBIE
    assert not folder.exists()


def test_a_server_that_has_died_is_started_again(weights):
    model = greedy(weights)
    process = model._runtime._host._process
    process.kill()
    process.wait()
    assert "Paris" in model.reply(ASKED).content


def test_a_cancelled_turn_is_not_written_to_its_end(weights):
    model, cancel, pieces = grepseek.LocalModel(str(weights)), threading.Event(), []
    model._runtime._server._extra_body["ignore_eos"] = True

    def on_text(text, _):
        pieces.append(text)
        cancel.set()

    with pytest.raises(Cancelled):
        model.respond(Request(ASKED, Settings(max_tokens_per_turn=2000), on_text=on_text, cancel=cancel))
    assert 0 < len(pieces) < 1000


def test_only_a_trained_model_samples_from_all_tokens(weights, monkeypatch):
    model, sent = grepseek.LocalModel(str(weights)), []
    connection = model._runtime._server._connection
    complete = connection.complete
    monkeypatch.setattr(connection, "complete", lambda *given: sent.append(given[1]) or complete(*given))
    for general in (False, True):
        model.respond(Request(ASKED, Settings(general=general, max_tokens_per_turn=1)))
    assert [body.get("top_k") for body in sent] == [0, None]
    description = model.describe()
    assert (
        description.enforces_schemas and description.states_limits and 130e6 < description.parameters < 140e6
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists its processors in files")
@pytest.mark.parametrize(
    ("processors", "on_a_core", "threads"), [(12, 2, 6), (6, 1, 6), (2, 2, 2), (64, 2, 8)]
)
def test_there_is_a_thread_for_each_physical_core(processors, on_a_core, threads, tmp_path, monkeypatch):
    lists = {f"cpu{each}/topology/thread_siblings_list": str(each // on_a_core) for each in range(processors)}
    monkeypatch.setattr(host_threads, "_PROCESSORS", write_folder(tmp_path, lists))
    monkeypatch.setattr(host_threads, "usable_cores", lambda: processors)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(processors))
    assert host_threads.host_threads() == threads


def test_a_forked_child_has_a_server_of_its_own(weights):
    script = (
        "import grepseek, os, sys; model = grepseek.LocalModel(sys.argv[1], max_tokens=2); pid = os.fork(); "
        "model.reply([{'role': 'user', 'content': 'Hi'}]); print(model._runtime._host.folder); "
        "pid and os.wait()"
    )
    assert len(set(subprocess.check_output([sys.executable, "-c", script, weights]).split())) == 2


def test_a_cached_file_of_another_size_does_not_stand_in_for_the_usual_one(hub):
    for name in ("config.json", "m-Q2_K.gguf", "m-Q4_K_M.gguf"):
        hub.add("some/m", name, b"GGUF" + name.encode(), kind="model")
    hub_file("some/m", "config.json", kind="model", remedy="")
    assert [find_gguf(name).name for name in ("some/m:Q2_K", "some/m")] == ["m-Q2_K.gguf", "m-Q4_K_M.gguf"]


@pytest.mark.parametrize("is_mirror", [False, True])
def test_weights_in_several_files_are_fetched(hub, is_mirror):
    hub.is_mirror, parts = is_mirror, ["model-1.safetensors", "model-2.safetensors"]
    index = json.dumps({"weight_map": dict(zip("ab", parts, strict=True))}).encode()
    for name in ("model.safetensors.index.json", *parts):
        hub.add("some/large", name, index + name.encode() * (name in parts), kind="model")
    assert [path.name for path in LlamaCheckpoint("some/large").weight_files()] == parts


def test_a_repositorys_file_is_fetched_once(weights, hub):
    hub.add("some/one-GGUF", "one-Q8_0.gguf", b"GGUF", kind="model")
    hub.add("some/one-GGUF", "one-Q4_K_M.gguf", weights.read_bytes(), kind="model")
    assert "Paris" in greedy("some/one-GGUF").reply(ASKED).content
    hub.requests.clear()
    assert grepseek.open_model("some/one-GGUF:q4_k_m").describe().weights
    assert hub.requests == []


@pytest.mark.parametrize(
    ("names", "wanted", "fetched"),
    [
        (["m-f16.gguf", "mmproj-Q8_0.gguf"], "", ["m-f16.gguf"]),
        (["eagle3-m-Q8_0.gguf", "imatrix.gguf", "m-MXFP4.gguf"], "", ["m-MXFP4.gguf"]),
        (["m.imatrix.gguf", "m-Q4_K_M-imatrix.gguf"], "", ["m-Q4_K_M-imatrix.gguf"]),
        (["MTP/mtp-m-Q8_0.gguf", "m-MTP-Q8_0.gguf"], ":Q8_0", ["m-MTP-Q8_0.gguf"]),
        (["m-IQ4_XS.gguf", "m-Q4_0.gguf", "m-Q8_0.gguf"], "", ["m-Q8_0.gguf"]),
        (["m-BF16.gguf", "m-F16.gguf"], ":F16", ["m-F16.gguf"]),
        (["m-a.gguf", "m-b.gguf"], ":m-b.gguf", ["m-b.gguf"]),
        (parts := [f"Q6_K/m-0000{n}-of-00002.gguf" for n in (1, 2)], ":Q6_K", parts),
    ],
)
def test_the_file_that_a_name_stands_for(hub, names, wanted, fetched):
    for name in names:
        hub.add("some/m", name, b"GGUF" + name.encode(), kind="model")
    assert str(find_gguf(f"some/m{wanted}")).endswith(fetched[0])
    assert [
        path.split("/", 5)[-1] for method, path, _ in hub.requests if method == "GET" and "/resolve/" in path
    ] == fetched


def test_what_cannot_be_run_is_named(weights, hub, tmp_path, capsys):
    (tmp_path / "cut.gguf").write_bytes(weights.read_bytes()[: 4 << 20])
    (tmp_path / "text.gguf").write_text("version https://git-lfs")
    for name in ("a-Q2_K.gguf", "a-Q3_K.gguf"):
        hub.add("some/a", name, b"GGUF", kind="model")
    for name, cause in {
        tmp_path / "cut.gguf": "corrupted or incomplete",
        tmp_path / "text.gguf": "not a GGUF file",
        tmp_path / "absent.gguf": "No such file",
        "some/a": "a-Q2_K.gguf, a-Q3_K.gguf",
        "some/absent": "cannot fetch the model some/absent",
    }.items():
        assert main(["ask", "Who?", "--model", str(name)]) == 2
        assert cause in capsys.readouterr().err


def test_a_changed_folder_is_converted_again_and_only_a_few_copies_stay(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path / "cache"))
    folder = Path(save_random_model(tmp_path / "model"))
    assert converted_chat_model(str(folder)) is None  # llama.cpp takes no tokenizer without merges
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokenizer["model"]["merges"] = [["a", "b"]]
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    assert converted_chat_model(str(folder)).weights == converted_chat_model(str(folder)).weights
    copies = []
    for second in range(6):
        os.utime(folder / "model.safetensors", (second, second))
        copies.append(converted_chat_model(str(folder)).weights)
    assert len(set(copies)) == 6 and copies[-1].exists()
    assert sum(copy.exists() for copy in copies) == 4
