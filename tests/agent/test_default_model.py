"""The shipped adapter on its real base, which is downloaded once."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub.constants import HF_HUB_CACHE as REAL_CACHE

import grepseek
from grepseek.agent.default_model import DEFAULT_BASE, DEFAULT_FOLDER, DEFAULT_MODEL
from grepseek.agent.local.backend import Piece
from grepseek.agent.record import read_record
from grepseek.cli.main import main
from grepseek.hub import hub_file
from grepseek.training.recipe import load_recipe

WITHOUT_TORCH = (
    "import sys; sys.modules['torch'] = None; from grepseek.cli.main import main; sys.exit(main())"
)


@pytest.fixture(scope="module")
def model():
    try:
        return grepseek.LocalModel()
    except grepseek.GrepSeekError as error:
        if "cannot fetch" not in str(error):
            raise
        pytest.skip(str(error))


def test_it_is_small_and_matches_its_recipe():
    assert sum(path.stat().st_size for path in DEFAULT_FOLDER.iterdir()) <= 12e6
    episode, record = load_recipe("cpu").episode, read_record(DEFAULT_MODEL)
    assert (record.max_turns, record.tool_max_tokens) == (episode.max_turns, episode.tool_max_tokens)
    assert record.system_prompt == episode.system_prompt


def test_once_cached_it_answers_from_new_documents_with_no_torch_and_no_network(model, hub, tmp_path):
    notes = tmp_path / "notes"
    notes.mkdir()
    (notes / "mill.md").write_text("# Orlock Mill\n\nOrlock Mill was built in 1874, and grinds rye.\n")
    (notes / "ferry.md").write_text("# Senna Ferry\n\nThe Senna Ferry has run since 1902.\n")
    # The stand-in Hub would see any request, while the files come from the real cache.
    command = [sys.executable, "-c", WITHOUT_TORCH, "ask", "When was Orlock Mill built?", "--corpus", notes]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"HF_HUB_CACHE": REAL_CACHE}
    )
    assert (done.returncode, done.stdout, hub.requests) == (0, "1874\n", []), done.stderr
    assert "tiny model" in done.stderr and "--base-url" in done.stderr and "mill.md" in done.stderr


def test_numpy_gives_the_tokens_and_logits_that_it_was_trained_with(model):
    torch = pytest.importorskip("torch")
    pytest.importorskip("peft")
    from grepseek.training.weights import load_tokenizer, load_trainable

    result = json.dumps({"stdout": 'Zoë: "Born" 12 May 1990,\n\n  in  東京 (3.5 km).'}, ensure_ascii=False)
    texts = {"system": "Search.", "user": "Query: Who's Zoë?", "assistant": "<think>\nA", "tool": result}
    messages = [{"role": role, "content": text} for role, text in texts.items()]
    ids = model._backend.encode(model._backend.render(messages))
    chat = load_tokenizer(str(DEFAULT_FOLDER))
    assert ids == chat.apply_chat_template(messages, add_generation_prompt=True)["input_ids"]
    with torch.no_grad():
        expected = load_trainable(str(DEFAULT_FOLDER), None).cpu().float()(torch.tensor([ids])).logits[0]
    [found] = model._backend.network.run([Piece(None, 0, ids, len(ids))])
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_a_first_run_with_no_hub_says_what_to_do(hub, capsys):
    assert main(["ask", "Who?"]) == 2
    assert "Check the network, or use a server with --base-url" in capsys.readouterr().err


def test_a_damaged_download_is_named_and_fetched_again_once_deleted(hub, capsys):
    hub.add(DEFAULT_BASE, "config.json", b"{}", kind="model")
    cached = hub_file(DEFAULT_BASE, "config.json", kind="model", remedy="").resolve()
    cached.write_text("{")
    assert main(["ask", "Who?"]) == 2
    assert f"{cached} is damaged" in capsys.readouterr().err
    cached.unlink()
    main(["ask", "Who?"])
    assert "cannot fetch tokenizer_config.json" in capsys.readouterr().err


def test_what_it_cannot_do_is_refused_before_it_is_fetched(hub, tmp_path, capsys):
    (tmp_path / "a.txt").write_text("text")
    assert main(["ask", "Who?", "--corpus", str(tmp_path), "--raw"]) == 2
    assert "leave out --raw" in capsys.readouterr().err
    assert main(["serve-model", "--model", DEFAULT_MODEL, "--dry-run"]) == 2
    assert "is an adapter" in capsys.readouterr().err
    assert hub.requests == []
