"""A scripted teacher. It tells the stages apart by how their prompts begin."""

import json

from grepseek.training.data.prompts import all_prompts
from tests.scripted import Response

FILM, DIRECTOR = (f'rg -F "{name}" corpus.jsonl | head -n 3' for name in ("Salt Road", "Piet Okonkwo"))
PLANNER_STAGES = ("plan", "answer")

_HONEST = {
    "decompose": {
        "sub_questions": ["Who directed Salt Road?", "Where was that director born?"],
        "aliases": ["Otjomuise"],
    },
    "propose": lambda prompt: {"command": FILM if "Look-up: Who directed" in prompt else DIRECTOR},
    "judge": {"reason": "It says so.", "passes": True},
    "bridge": {"entity": "Piet Okonkwo", "aliases": ["P. Okonkwo"]},
    "plan": {"reasoning": "I should search."},
    "edit": {"reasoning": "I will look up the next name."},
    "false_start": {"command": 'rg -F "director of Salt Road" corpus.jsonl | head -n 3'},
    "answer": {"reasoning": "The passage gives his birthplace.", "answer": "Windhoek"},
    "coherence": {"reason": "Each step follows.", "passes": True},
}


def stage_of(messages):
    first = messages[0]["content"]
    (stage,) = (stage for stage, prompt in all_prompts().items() if first.startswith(prompt.instructions))
    return stage


def teacher(**changes):
    """A script that is honest about `TWO_HOPS`, but for `changes`.

    A stage's entry is a reply, a function from the prompt to one, or a list to use up in order
    before the honest replies begin.
    """

    def script(messages):
        prompt = messages[-1]["content"]
        stage = stage_of(messages)
        entry = changes.get(stage, _HONEST.get(stage))
        if isinstance(entry, list):
            entry = entry.pop(0) if entry else _HONEST[stage]
        entry = entry(prompt) if callable(entry) else entry
        return entry if isinstance(entry, str | Response) else json.dumps(entry)

    return script
