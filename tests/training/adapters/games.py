"""The scripted episodes as text, and what our own rollout makes of them in tokens."""

import json
from functools import cache

from grepseek.training.chat_tokens import ChatTokens
from grepseek.training.recipe import RewardSettings
from grepseek.training.rollout import Rollout, run_rollouts
from tests.training import script, tiny

RULES = {"system_prompt": tiny.PROMPT, "max_turns": 3}
_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "<|im_start|>assistant\n<think>\n"
)


def turns_of(question):
    """Each turn's text, and whether it was cut short."""
    turns = script.SCRIPT[question][0]
    return [(turn.removesuffix(script.END), not turn.endswith(script.END)) for turn in turns]


def write_questions(path):
    path.write_text(
        "".join(json.dumps({"question": each, "answer": "Paris"}) + "\n" for each in script.SCRIPT)
    )
    return path


def observed(messages):
    return [(each["role"], each["content"]) for each in messages if each["role"] != "assistant"]


@cache
def rolled_out(corpus):
    """For each question, all that the model was shown, its reward, and how it stopped."""
    chat = ChatTokens(tiny.chat_tokenizer(tiny.guessing_conversations(corpus.path), _TEMPLATE))
    rollouts = [Rollout(each, chat, tiny.plan(script.recipe()).settings, 1024) for each in script.SCRIPT]
    run_rollouts(rollouts, script.sampler(chat.tokenizer), corpus)
    return {
        each.episode.question: (
            observed(each.episode.messages),
            each.reward(["Paris"], RewardSettings()),
            each.episode.stop_reason,
        )
        for each in rollouts
    }
