"""The shape of each of the teacher's replies."""

from typing import ClassVar

from pydantic import field_validator

from grepseek.training.data.prompts import MaybeLine, OneLine, Shape

MAX_CHAIN = 3


class Facts(Shape):
    most: ClassVar[int] = 4
    sub_questions: list[OneLine]

    @field_validator("sub_questions")
    @classmethod
    def _are_few(cls, sub_questions: list[str]) -> list[str]:
        distinct = list(dict.fromkeys(sub_questions))
        if not 1 <= len(distinct) <= cls.most:
            raise ValueError(f"give 1 to {cls.most} sub-questions")
        return distinct


class Decomposition(Facts):
    most: ClassVar[int] = MAX_CHAIN
    aliases: list[MaybeLine]


class Proposal(Shape):
    command: OneLine


class Judgement(Shape):
    reason: str
    passes: bool


class Finding(Shape):
    finding: MaybeLine


class Bridge(Shape):
    entity: MaybeLine
    aliases: list[MaybeLine]


class Reasoning(Shape):
    reasoning: OneLine


class Answer(Shape):
    reasoning: OneLine
    answer: OneLine
