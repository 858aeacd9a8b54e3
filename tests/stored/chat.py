"""Scripts for `tests.scripted`. The samples hold these replies, so their wording must not change."""

import json

ANSWERS = {"Vantor Bridge": "Ilse Marrow", "Harrow Light": "Tomas Ferrick", "Quillon Abbey": "Renée Dask"}
QUESTION, ANSWER = "Who designed Vantor Bridge?", "Ilse Marrow"


def subject_of(messages):
    asked = next(message["content"] for message in messages if message["role"] == "user")
    return next(subject for subject in ANSWERS if subject in asked)


def search_for(subject):
    return f'rg -F "{subject}" corpus.jsonl | head -n 3'


def call(command):
    arguments = json.dumps({"name": "shell", "arguments": {"command": command}})
    return f"<think>\nI will look.\n</think>\n<tool_call>\n{arguments}\n</tool_call>"


def agent(messages):
    """Searches once, then answers."""
    subject = subject_of(messages)
    if not any(message["role"] == "assistant" for message in messages):
        return call(search_for(subject))
    return f"<think>\nIt says so.\n</think>\n<answer>\n{ANSWERS[subject]}\n</answer>"


def raw_agent(messages):
    """A raw folder has no corpus.jsonl, so this one searches the folder itself."""
    return agent(messages).replace(" corpus.jsonl", "")


def teacher(messages):
    """One reply with the fields of every stage, so the wording of the prompts does not matter."""
    subject = subject_of(messages[-1:])
    return json.dumps(
        {
            "comparison": False,
            "sub_questions": [f"Who made {subject}?"],
            "aliases": [],
            "command": search_for(subject),
            "reason": "It says so.",
            "passes": True,
            "reasoning": "I will go by the passage.",
            "answer": ANSWERS[subject],
        }
    )
