"""The labels that question sets carry, in our layout and in FlashRAG's."""

import re
from dataclasses import dataclass
from typing import Any

from grepseek.runs import Question
from grepseek.training.data.coldstart.leaks import is_comparison

# "X >> place of birth" can be put into a sentence. "X >> located in" and "X >> followed by" cannot.
_NOUN = re.compile(r"(?!\w+ed\b|has\b)\w+( \w+){0,2}(?<! of)(?<! by)(?<! in)(?<! at)(?<! to)(?<! with)")
_EVERYDAY_NAMES = {"country of citizenship": "nationality", "inception": "founding date"}


@dataclass(frozen=True, slots=True)
class SubQuestion:
    """One entry of a decomposition, with references such as "#1" filled in."""

    question: str
    answer: str
    subject: str = ""
    relation: str = ""
    """With `subject`, set where the step reads "subject >> relation"."""


@dataclass(frozen=True, slots=True)
class Quotation:
    """One entry of the evidence that a made question carries."""

    text: str
    fact: str
    title: str
    id: str


@dataclass(frozen=True, slots=True)
class Labels:
    titles: list[str]
    steps: list[SubQuestion]
    compares: bool
    """Whether the answer comes from weighing several passages, rather than from the last of a chain."""
    quotations: list[Quotation]

    @property
    def is_stepwise(self) -> bool:
        """Whether they give every hop, in order."""
        return bool(self.steps or self.quotations)

    @classmethod
    def of(cls, question: Question) -> "Labels":
        metadata = question.metadata
        entries = _listed(metadata.get("decomposition") or metadata.get("question_decomposition"))
        titles = [
            *_listed(metadata.get("supporting_titles")),
            *_listed(_field(metadata.get("supporting_facts"), "title")),
            *(_field(_field(entry, "support_paragraph"), "title") for entry in entries),
            metadata.get("s_wiki_title"),
        ]
        is_so_labelled = "comparison" in str(metadata.get("type"))
        compares = is_so_labelled or (bool(question.golden_answers) and is_comparison(question))
        named = [title.strip() for title in titles if isinstance(title, str) and title.strip()]
        return cls(list(dict.fromkeys(named)), _steps(entries), compares, _quotations(metadata))


def _quotations(metadata: dict[str, Any]) -> list[Quotation]:
    """Other sets also have an `evidence`, in layouts of their own, which is not read."""
    entries = _listed(metadata.get("evidence"))
    if not all(isinstance(_field(entry, key), str) for entry in entries for key in ("text", "fact")):
        return []
    return [
        Quotation(*(str(each.get(key) or "") for key in ("text", "fact", "title", "id"))) for each in entries
    ]


def _steps(entries: list[Any]) -> list[SubQuestion]:
    steps: list[SubQuestion] = []
    for entry in entries:
        asked, answer = _field(entry, "question"), _field(entry, "answer")
        if not isinstance(asked, str) or not isinstance(answer, str | int):
            return []
        for number, earlier in reversed(list(enumerate(steps, 1))):
            asked = asked.replace(f"#{number}", earlier.answer)
        subject, arrow, relation = (part.strip() for part in asked.partition(">>"))
        relation = _EVERYDAY_NAMES.get(relation, relation if _NOUN.fullmatch(relation) else "")
        steps.append(SubQuestion(asked, str(answer), subject if arrow else "", relation))
    return steps


def _field(record: Any, key: str) -> Any:
    return record.get(key) if isinstance(record, dict) else None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []
