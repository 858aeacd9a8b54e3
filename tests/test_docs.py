"""The manual's Python examples run, and its links lead somewhere."""

import json
import re
from pathlib import Path

import pytest

import grepseek
from tests.scripted import ScriptedServer, answer, call
from tests.serving.server import Server
from tests.training import tiny

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {
    f"{page.name}-{number}": code
    for page in PAGES
    for number, code in enumerate(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.S | re.M), 1)
}
SMALL = {"sft.steps": 1, "grpo.steps": 1, "grpo.questions": 2, "grpo.rollouts": 2, "lora.layers": 2}
SMALL |= {"sft.batch": 2, "episode.max_tokens_per_turn": 8}


def script(messages):
    if messages[-1]["content"].startswith("Query: "):
        return call("rg -F lease corpus.jsonl")
    return answer("May") if "<answer>" in messages[0]["content"] else "It ends in May [1]."


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    """Servers on free ports, by the addresses that the manual gives."""
    corpus = tiny.write_corpus(tmp_path_factory.mktemp("docs") / "corpus.jsonl")
    with ScriptedServer(script) as model, Server(corpus) as search:
        yield {"http://127.0.0.1:8000/v1": model.url, "http://127.0.0.1:8700": search.url}


@pytest.fixture
def small_training(monkeypatch):
    """The real trainers, for one step on a tiny random model."""
    train_sft, train_grpo = grepseek.train_sft, grepseek.train_grpo

    def sft(data, *args, **options):
        rows = map(json.loads, Path(data, "sft.jsonl").read_text().splitlines())
        blank = tiny.save_random_qwen(Path("blank").absolute(), [row["messages"] for row in rows])
        return train_sft(data, *args, **options, model=blank, overrides=SMALL)

    monkeypatch.setitem(vars(grepseek), "train_sft", sft)
    monkeypatch.setitem(vars(grepseek), "train_grpo", lambda *a, **k: train_grpo(*a, **k, overrides=SMALL))


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_runs(name, stand_ins, small_training, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OLLAMA_BASE_URL", stand_ins["http://127.0.0.1:8000/v1"])
    Path("notes").mkdir()
    Path("notes/lease.md").write_text("The lease ends in May.\n")
    Path("questions.csv").write_text("question,answer\nWhen does the lease end?,May\n")
    for corpus in ("wiki.jsonl", "corpus.jsonl"):
        tiny.write_corpus(Path(corpus))
    rows = [{"question": f"Capital of {country}?", "answer": city} for country, city in tiny.CAPITALS.items()]
    for questions in ("train.jsonl", "dev.jsonl"):
        Path(questions).write_text("\n".join(map(json.dumps, rows)))
    code = EXAMPLES[name]
    for written, real in stand_ins.items():
        code = code.replace(written, real)
    # `ask` raises nothing, so an example could fail unseen.
    ask, errors = grepseek.Agent.ask, []

    def watched(*args, **options):
        trajectory = ask(*args, **options)
        errors.extend([trajectory.error] * (trajectory.finish_reason in ("api_error", "exception")))
        return trajectory

    monkeypatch.setattr(grepseek.Agent, "ask", watched)
    exec(code, {})
    assert errors == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.S)
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
