from concurrent.futures import ThreadPoolExecutor

import pytest

import grepseek
from grepseek.models.model import ContextOverflow
from tests.models.tiny import CHATML, save_random_model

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


def generated_by_transformers(folder, conversations):
    import transformers

    chat = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModelForCausalLM.from_pretrained(folder)
    texts = []
    for messages in conversations:
        prompt = chat.apply_chat_template(messages, add_generation_prompt=True, return_tensors="pt")
        ids = network.generate(**prompt, max_new_tokens=6, do_sample=False)[0, prompt["input_ids"].shape[1] :]
        texts.append(chat.decode([token for token in ids.tolist() if token != chat.eos_token_id]))
    return texts


HYBRID = {
    "architecture": "qwen3_5_text",
    "layer_types": ["linear_attention", "full_attention"],
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 2,
    "linear_key_head_dim": 8,
    "linear_value_head_dim": 8,
}


@pytest.mark.parametrize("settings", [{}, {"architecture": "gpt2"}, HYBRID, {"architecture": "mamba"}])
def test_threads_get_what_generate_gives(tmp_path, settings):
    folder = save_random_model(tmp_path, **settings)
    conversations = [
        conversation(question, rounds) for rounds in (0, 1, 1) for question in ("Who?", "Where?")
    ]
    expected = generated_by_transformers(folder, conversations)
    assert len(set(expected)) > 2
    model = greedy(folder)
    with ThreadPoolExecutor(3) as pool:
        assert [reply.content for reply in pool.map(model.reply, conversations)] == expected


@pytest.mark.parametrize(
    "template",
    [
        CHATML.replace("in messages", "in messages if m.role != 'tool'"),
        "{% if messages[0].role == 'system' %}{{ raise_exception('no system role') }}{% endif %}" + CHATML,
    ],
)
def test_a_template_that_lacks_a_role_still_sees_everything(tmp_path, inputs, template):
    model = greedy(save_random_model(tmp_path, template=template))
    inputs.clear()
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
    assert greedy("someone/tiny")._runtime._network.name_or_path == snapshot


def test_what_cannot_be_loaded_is_explained(folder, tmp_path):
    with pytest.raises(grepseek.GrepSeekError, match="no such folder"):
        greedy(str(tmp_path / "absent"))
    with pytest.raises(grepseek.GrepSeekError, match="cannot load a model"):
        greedy(str(tmp_path))
    with pytest.raises(grepseek.GrepSeekError, match="no chat template"):
        greedy(save_random_model(tmp_path, template=None))
    with pytest.raises(grepseek.GrepSeekError, match="cannot use the device 'gpu'"):
        grepseek.LocalModel(folder, device="gpu")
