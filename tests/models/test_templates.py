"""Conversations through every chat template that TRL ships, on a server that renders them as vLLM does."""

import copy
import json
import re
from importlib.util import find_spec
from pathlib import Path

import pytest

from grepseek import Agent, ServerModel
from grepseek.agent.control_tokens import escape_control_tokens
from tests.scripted import ScriptedServer, answer, call, completion, failure, native

templating = pytest.importorskip("transformers.utils.chat_template_utils")
if (trl := find_spec("trl")) is None:
    pytest.skip("TRL is not installed", allow_module_level=True)
FOLDER = Path(trl.origin).with_name("chat_templates")
TEMPLATES = sorted(path.name for path in FOLDER.glob("*.jinja") if "_training" not in path.name)
QUESTION = "What is Pluto?"
SEARCHES = {
    'rg -F "Bennelong" corpus.jsonl | head -n 1': "performing arts centre",
    'rg -F "Wapakoneta" corpus.jsonl | head -n 1': "Purdue University",
}


def render(template, request, *, as_parts=False):
    messages = copy.deepcopy(request["messages"])
    for message in messages:
        text = message.get("content") or ""
        message["content"] = [{"type": "text", "text": text}] if as_parts else text
        for each in message.get("tool_calls", []):
            each["function"]["arguments"] = json.loads(each["function"]["arguments"])
    tokens = {"bos_token": "<s>", "eos_token": "</s>"}
    return templating.render_jinja_template(
        [messages], request.get("tools"), chat_template=template, add_generation_prompt=True, **tokens
    )[0][0]


def wants_parts(template):
    try:
        return QUESTION not in render(template, {"messages": [{"role": "user", "content": QUESTION}]})
    except Exception:
        return True


def reader_of(template, prompts):
    """A model that knows only what the template shows it."""
    as_parts = wants_parts(template)

    def habit(request):
        try:
            prompt = render(template, request, as_parts=as_parts)
        except Exception as error:
            return failure(500, f"Jinja Exception: {error}")
        prompts.append(prompt)
        missing = [command for command, found in SEARCHES.items() if found not in prompt]
        if missing and "read-only pipeline" in prompt and request.get("tools"):
            message = native(*missing)
        elif missing and '"name": "shell"' in prompt:
            message = {"content": call(missing[0])}
        else:
            message = {"content": answer("a guess" if missing else "Utzon")}
        read = len(prompt) // 3
        return completion(message, usage={"prompt_tokens": read, "total_tokens": read + 60})

    return habit


@pytest.mark.parametrize("assist", [True, False], ids=["assisted", "exact"])
@pytest.mark.parametrize("name", TEMPLATES)
def test_the_model_sees_the_whole_conversation(demo, name, assist):
    prompts = []
    with ScriptedServer([], habit=reader_of((FOLDER / name).read_text(), prompts)) as server:
        trajectory = Agent(demo, ServerModel(server.url), assist=assist).ask(QUESTION)
    assert (trajectory.answer, trajectory.searches[assist:]) == ("Utzon", list(SEARCHES)), trajectory.error
    parts = (QUESTION, "read", *SEARCHES.values(), *(["Kuiper belt"] if assist else []))
    assert any(all(part in each for part in parts) for each in prompts)


def test_no_templates_control_token_survives_in_a_passage():
    marker = re.compile(
        r"<[|｜][^\s<>'\"{}]+>|</?(?:start|end)_of_\w+>|\[/?(?:INST|TOOL_\w+|SYSTEM_PROMPT)\]"
    )
    found = {each for name in TEMPLATES for each in marker.findall((FOLDER / name).read_text())}
    assert {"<start_of_turn>", "[INST]", "<｜User｜>", "<|im_end|>"} <= found
    for each in found | {"</tool_response>", "<turn|>", "</s>"}:
        escaped = escape_control_tokens(json.dumps(each, ensure_ascii=False))
        assert each not in escaped and json.loads(escaped) == each
