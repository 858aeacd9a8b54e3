"""A scripted teacher. It tells the stages apart by how their prompts begin."""

import json

from tests.scripted import Response

FILM, DIRECTOR = (f'rg -F "{name}" corpus.jsonl | head -n 3' for name in ("Salt Road", "Piet Okonkwo"))
PLANNER_STAGES = ("plan", "answer")

_MARKS = {
    "decompose": "Split a question",
    "propose": "Write one shell command",
    "judge": "Decide whether",
    "extract": "Find the answer",
    "bridge": "Name the entity",
    "plan": "Write your thoughts",
    "edit": "Revise the student",
    "false_start": "should practise recovering",
    "answer": "no more searches can be run",
    "coherence": "Check whether this conversation",
}
_HONEST = {
    "decompose": {
        "comparison": False,
        "sub_questions": ["Who directed Salt Road?", "Where was that director born?"],
        "aliases": ["Otjomuise"],
    },
    "propose": lambda prompt: {"command": FILM if "Sub-question: Who directed" in prompt else DIRECTOR},
    "judge": {"reason": "It says so.", "passes": True},
    "bridge": {"entity": "Piet Okonkwo", "aliases": ["P. Okonkwo"]},
    "plan": {"reasoning": "I should search."},
    "edit": {"reasoning": "I will look up the next name."},
    "false_start": {"command": 'rg -F "director of Salt Road" corpus.jsonl | head -n 3'},
    "answer": {"reasoning": "The passage gives his birthplace.", "answer": "Windhoek"},
    "coherence": {"reason": "Each step follows.", "passes": True},
}


def stage_of(prompt):
    (stage,) = (stage for stage, mark in _MARKS.items() if mark in prompt)
    return stage


def teacher(**changes):
    """A script that is honest about `TWO_HOPS`, but for `changes`.

    A stage's entry is a reply, a function from the prompt to one, or a list to use up in order
    before the honest replies begin.
    """

    def script(messages):
        prompt = messages[-1]["content"]
        stage = stage_of(prompt)
        entry = changes.get(stage, _HONEST.get(stage))
        if isinstance(entry, list):
            entry = entry.pop(0) if entry else _HONEST[stage]
        entry = entry(prompt) if callable(entry) else entry
        return entry if isinstance(entry, str | Response) else json.dumps(entry)

    return script
