from concurrent.futures import ThreadPoolExecutor

import pytest

import grepseek
from grepseek.agent.model import ContextOverflow
from grepseek.agent.scaffold import ScaffoldedModel
from grepseek.corpus.demo import DEMO_CORPUS
from tests.agent.tiny import CHATML, save_random_model

torch = pytest.importorskip("torch")

SYSTEM = {"role": "system", "content": "A system prompt that every conversation shares."}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return save_random_model(tmp_path_factory.mktemp("model"))


@pytest.fixture
def inputs():
    """The token ids of each forward pass."""
    seen = []

    def record(module, arguments):
        if isinstance(module, torch.nn.Embedding):
            seen.append(arguments[0][0].tolist())

    with torch.nn.modules.module.register_module_forward_pre_hook(record):
        yield seen


def greedy(folder):
    return grepseek.LocalModel(folder, device="cpu", temperature=0, max_tokens=6)


def conversation(question, rounds=0):
    exchange = [{"role": "assistant", "content": "a call"}, {"role": "tool", "content": "a result"}]
    return [SYSTEM, {"role": "user", "content": question}, *exchange * rounds]


HYBRID = {
    "architecture": "qwen3_5_text",
    "layer_types": ["linear_attention", "full_attention"],
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 2,
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
}


@pytest.mark.parametrize("settings", [{}, {"architecture": "mistral", "sliding_window": 16}, HYBRID])
def test_the_cache_and_threads_change_no_reply(tmp_path, settings):
    folder = save_random_model(tmp_path, **settings)
    conversations = [
        conversation(question, rounds) for rounds in (0, 1, 1) for question in ("Who?", "Where?")
    ]
    expected = [greedy(folder).reply(messages) for messages in conversations]
    assert len({reply.content for reply in expected}) > 2
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(greedy(folder).reply, conversations)) == expected


def test_a_turn_runs_only_its_new_tokens_despite_another_conversation(folder, inputs):
    model = greedy(folder)
    model.reply(conversation("Who?"))
    model.reply(conversation("Where?"))
    inputs.clear()
    model.reply(conversation("Who?", rounds=1))
    assert model.tokenizer.decode(inputs[0]) == "a call\ntool\na result\nassistant\n"


@pytest.mark.parametrize(
    "template",
    [
        CHATML.replace("in messages", "in messages if m.role != 'tool'"),
        "{% if messages[0].role == 'system' %}{{ raise_exception('no system role') }}{% endif %}" + CHATML,
    ],
)
def test_a_template_that_lacks_a_role_still_sees_everything(tmp_path, inputs, template):
    model = greedy(save_random_model(tmp_path, template=template))
    model.reply(conversation("Who?", rounds=1))
    prompt = model.tokenizer.decode(inputs[0])
    assert SYSTEM["content"] in prompt
    assert "<tool_response>\na result\n</tool_response>" in prompt


def test_reasoning_opened_by_the_template_is_part_of_the_turn(tmp_path):
    model = greedy(save_random_model(tmp_path, template=CHATML + "<think>{{ '\\n' }}"))
    reply = model.reply(conversation("Who?"))
    assert reply.content.startswith("<think>\n")
    assert reply.finish_reason == "length"


def test_an_overflow_is_named(folder):
    with pytest.raises(ContextOverflow, match="4096"):
        greedy(folder).reply(conversation("a" * 4096))


def test_a_cached_model_is_loaded_as_a_folder_which_needs_no_network(tmp_path, monkeypatch):
    repository = tmp_path / "models--someone--tiny"
    snapshot = save_random_model(repository / "snapshots" / ("0" * 40))
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("0" * 40)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert greedy("someone/tiny")._network.name_or_path == snapshot


def test_what_cannot_be_loaded_is_explained(folder, tmp_path):
    with pytest.raises(grepseek.GrepSeekError, match="no such folder"):
        greedy(str(tmp_path / "absent"))
    with pytest.raises(grepseek.GrepSeekError, match="cannot load a model"):
        greedy(str(tmp_path))
    with pytest.raises(grepseek.GrepSeekError, match="no chat template"):
        greedy(save_random_model(tmp_path, template=None))
    with pytest.raises(grepseek.GrepSeekError, match="cannot use the device 'gpu'"):
        grepseek.LocalModel(folder, device="gpu")


@pytest.mark.parametrize("question", ["Danube", '"Danube"?', "Danube Danube"])
def test_even_a_random_model_searches_and_quotes_inside_the_scaffold(folder, question):
    with grepseek.Corpus(DEMO_CORPUS) as corpus:
        trajectory = grepseek.Agent(corpus, ScaffoldedModel(greedy(folder))).ask(question)
    assert all(turn.parsed.well_formed for turn in trajectory.assistant_turns)
    search = trajectory.tool_calls[-1]
    assert search.command.startswith('rg -i -F "Danube" corpus.jsonl')
    assert trajectory.answer in search.result.stdout.decode("unicode_escape")


@pytest.mark.parametrize(("question", "searches"), [("zzyzx", 1), ("the?", 0)])
def test_the_scaffold_makes_up_nothing_when_nothing_is_found(folder, question, searches):
    with grepseek.Corpus(DEMO_CORPUS) as corpus:
        trajectory = grepseek.Agent(corpus, ScaffoldedModel(greedy(folder))).ask(question)
    assert (trajectory.answer, len(trajectory.tool_calls)) == ("", searches)
