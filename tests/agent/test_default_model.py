"""The shipped adapter on its real base, which is downloaded once."""

import io
import os
import subprocess
import sys

import pytest
from huggingface_hub.constants import HF_HUB_CACHE as REAL_CACHE

import grepseek
from grepseek.base.hub import hub_file
from grepseek.cli.main import main
from grepseek.models.default_model import DEFAULT_BASE, DEFAULT_FOLDER, DEFAULT_MODEL
from grepseek.models.record import read_record
from grepseek.models.settings import Settings
from grepseek.training.recipe import load_recipe

WITHOUT_TORCH = (
    "import sys; sys.modules['torch'] = None; from grepseek.cli.main import main; sys.exit(main())"
)


def test_it_is_small_and_matches_its_recipe():
    assert sum(path.stat().st_size for path in DEFAULT_FOLDER.iterdir()) <= 12e6
    episode, record = load_recipe("cpu").episode, read_record(DEFAULT_MODEL)
    assert (record.max_turns, record.tool_max_tokens) == (episode.max_turns, episode.tool_max_tokens)
    assert record.system_prompt == episode.system_prompt


def test_once_cached_it_answers_from_new_documents_with_no_torch_and_no_network(default_model, hub, tmp_path):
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


def test_llama_cpp_reads_the_tokens_of_training_and_writes_what_pytorch_does(default_model, demo):
    torch = pytest.importorskip("torch")
    pytest.importorskip("peft")
    from grepseek.training.weights import load_tokenizer, load_trainable

    trajectory = grepseek.Agent(demo, default_model).ask("Who designed the Sydney Opera House?")
    assert trajectory.answer == "Jørn Utzon"
    chat, network = load_tokenizer(str(DEFAULT_FOLDER)), load_trainable(str(DEFAULT_FOLDER), None)
    prompt = chat.apply_chat_template(trajectory.messages[:-1], add_generation_prompt=True)["input_ids"]
    assert len(prompt) == trajectory.assistant_turns[-1].prompt_tokens
    written = chat.encode(trajectory.messages[-1]["content"])
    with torch.no_grad():
        logits = network.cpu()(torch.tensor([prompt + written])).logits[0, len(prompt) - 1 : -1]
    assert logits.argmax(-1).tolist() == written


def test_it_declines_what_the_corpus_does_not_say(default_model, demo):
    trajectory = grepseek.Agent(demo, default_model).ask("Who founded the Orlock Milling Company?")
    assert trajectory.stop_reason in ("not_found", "not_sure") and trajectory.confidence < 0.1
    assert (trajectory.answer, trajectory.sources) == (None, None)


def test_the_turn_that_is_written_for_it_is_the_one_that_it_writes(default_model, demo):
    agent, question = grepseek.Agent(demo, default_model), "Who designed the Sydney Opera House?"
    given, written = (
        agent.with_settings(stored=Settings(opens_with_find=opens)).ask(question) for opens in (True, False)
    )
    assert given.messages == written.messages
    assert given.assistant_turns[0].prompt_tokens is None and written.assistant_turns[0].prompt_tokens


def test_ask_prints_nothing_that_a_script_could_take_for_an_answer(default_model, tmp_path, capsys):
    (tmp_path / "bills.csv").write_text("Month,Gas bill\nJanuary,£98.40\nFebruary,£77.80\n")
    assert main(["ask", "How much was the gas bill in July?", "--corpus", str(tmp_path)]) == 1
    out, err = capsys.readouterr()
    assert out == "" and "The closest passages" in err and "bills.csv" in err
    assert "Answer:" not in err and "do not say" not in err


def test_chat_prints_an_answer_once_and_never_one_that_was_withheld(default_model, monkeypatch, capsys):
    typed = b"Who founded the Orlock Milling Company?\nWho designed the Sydney Opera House?\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed)))
    assert main(["chat", "--no-rerank"]) == 0
    out, err = capsys.readouterr()
    assert out.split() == ["Jørn", "Utzon"] and "Answer:" not in err
    assert err.count("often misses an answer") == 1


def test_it_answers_with_exact_search_and_through_a_searcher_that_takes_no_question(default_model, demo):
    class Plain:
        def run(self, command, *, timeout=60, max_bytes=1 << 20, assist=False):
            return demo.run(command, timeout=timeout, max_bytes=max_bytes, assist=assist)

    for agent in (
        grepseek.Agent(demo, default_model, assist=False),
        grepseek.Agent(Plain(), default_model),
    ):
        assert agent.ask("Who designed the Sydney Opera House?").answer.endswith("Utzon")


def test_a_first_run_with_no_hub_says_what_to_do(hub, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path))
    assert main(["ask", "Who?"]) == 2
    assert "the network, or use a server with --base-url" in capsys.readouterr().err


def test_a_damaged_download_is_named_and_fetched_again_once_deleted(hub, capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path))
    hub.add(DEFAULT_BASE, "config.json", b"{}", kind="model")
    cached = hub_file(DEFAULT_BASE, "config.json", kind="model", remedy="").resolve()
    cached.write_text("{")
    assert main(["ask", "Who?"]) == 2
    assert f"{cached} is damaged" in capsys.readouterr().err
    cached.unlink()
    main(["ask", "Who?"])
    assert cached.read_text() == "{}"


def test_what_it_cannot_do_is_refused_before_it_is_fetched(hub, tmp_path, capsys):
    (tmp_path / "a.txt").write_text("text")
    assert main(["ask", "Who?", "--corpus", str(tmp_path), "--raw"]) == 2
    assert "leave out --raw" in capsys.readouterr().err
    assert main(["serve-model", "--model", DEFAULT_MODEL, "--dry-run"]) == 2
    assert "is an adapter" in capsys.readouterr().err
    assert hub.requests == []
