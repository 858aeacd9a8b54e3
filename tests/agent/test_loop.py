import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from grepseek import Agent, Corpus, GrepSeekError
from grepseek.base.errors import ModelError
from grepseek.corpus.demo import DEMO_CORPUS
from grepseek.models.model import ContextOverflow
from grepseek.text.passage import Passage
from tests.models.tiny import byte_tokenizer
from tests.scripted import ScriptedModel, answer, call

SEARCH = call('rg -F "Wapakoneta" corpus.jsonl | head -n 3')


@pytest.fixture(scope="module")
def corpus():
    with Corpus(DEMO_CORPUS) as corpus:
        yield corpus


def test_the_demo_corpus_has_a_hundred_titled_passages():
    passages = [Passage.parse(line) for line in DEMO_CORPUS.read_text("ascii").splitlines()]
    assert len({passage.title for passage in passages if passage.title}) == len(passages) >= 100


def test_the_model_reads_the_real_output_and_each_turn_is_shown_at_once(corpus):
    model, shown = ScriptedModel([SEARCH, answer("Ohio")]), []
    trajectory = Agent(corpus, model).ask("Where?", on_turn=lambda _: shown.append(len(model.conversations)))
    assert (trajectory.answer, trajectory.mode, shown) == ("Ohio", "exact", [1, 1, 2])
    lines = json.loads(model.conversations[1][-1]["content"])["information_lines"]
    assert lines == [line for line in DEMO_CORPUS.read_text().splitlines() if "Wapakoneta" in line]


def test_the_models_tokenizer_caps_output_and_little_more_is_read(tmp_path):
    (tmp_path / "big.txt").write_text("word\n" * 500_000)
    model = ScriptedModel([call("cat corpus.jsonl"), answer("x")], byte_tokenizer())
    with Corpus(tmp_path / "big.txt") as big:
        trajectory = Agent(big, model, tool_max_tokens=7).ask("?")
    (turn,) = trajectory.tool_calls
    assert json.loads(turn.content)["stdout"] == "word\nwo\n[... output truncated at 7 tokens]"
    assert trajectory.tool_output_unit == "tokens"
    assert len(turn.result.stdout) <= 32 << 10


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (ContextOverflow("why"), "context_overflow"),
        (ModelError("why"), "model_error"),
        (KeyError("why"), "exception"),
    ],
)
def test_a_failed_model_keeps_the_trajectory(corpus, error, reason):
    trajectory = Agent(corpus, ScriptedModel([SEARCH, error])).ask("?")
    assert (trajectory.stop_reason, len(trajectory.turns)) == (reason, 2)
    assert "why" in trajectory.error


def test_a_failed_searcher_is_not_an_empty_result():
    class Down:
        def run(self, command, **limits):
            raise GrepSeekError("it is down")

    trajectory = Agent(Down(), ScriptedModel([SEARCH]), system_prompt="Prompt.").ask("?")
    assert (trajectory.stop_reason, trajectory.error, trajectory.tool_calls) == (
        "search_error",
        "it is down",
        [],
    )


def test_threads_do_not_mix_their_questions(corpus):
    def script(messages):
        if len(messages) == 2:
            return call(f"head -n {messages[1]['content'].split()[1]} corpus.jsonl | wc -l")
        return answer(json.loads(messages[-1]["content"])["stdout"])

    questions = [str(n) for n in range(1, 50)]
    with ThreadPoolExecutor(16) as pool:
        assert [t.answer for t in pool.map(Agent(corpus, ScriptedModel(script)).ask, questions)] == questions


def test_the_prompt_describes_the_corpus_that_was_opened(corpus, tmp_path):
    prompt = Agent(corpus, ScriptedModel([])).settings.system_prompt
    assert all(
        part in prompt for part in ('"contents": "\\"TITLE', " kB", "title", "\\uXXXX", "at most 5 searches")
    )

    (tmp_path / "notes.txt").write_text("rota for {{ May }}\n")
    with Corpus(tmp_path / "notes.txt") as notes:
        prompt = Agent(notes, ScriptedModel([]), max_turns=3).settings.system_prompt
    assert all(part in prompt for part in ("19 bytes", "at most 2 searches"))
    assert not any(part in prompt for part in ("title", "\\uXXXX", "rota"))


def test_the_agent_loads_no_model_library():
    code = "import sys; from grepseek import Agent; print({'torch', 'httpx2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
