"""The one check that every trajectory passes, whichever tutor wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass

from grepseek.agent import answer_if_well_formed, declines, without_verdict
from grepseek.evaluation import token_f1
from grepseek.models import Message, Ruler, parse_turn
from grepseek.runs import Question
from grepseek.training.data.coldstart.leaks import Knowledge, claims_verdict
from grepseek.training.data.coldstart.searches import ShownOutput, TutorEnvironment
from grepseek.training.data.outcome import Dropped, DropReason
from grepseek.training.data.worded_text import WordedText, is_verdict


@dataclass(frozen=True, slots=True)
class Draft:
    messages: Sequence[Message]
    bridges: Sequence[str] = ()
    """Entities on the way to the answer, with their aliases. They are as secret as the answer."""
    grounds: Sequence[str] = ()
    """What a verdict rests on. No output says "yes", so outputs must show all of these instead."""


def verify(draft: Draft, question: Question, environment: TutorEnvironment) -> list[ShownOutput]:
    """Play the draft again on the real corpus and return its outputs, or raise `Dropped`."""
    answer = answer_if_well_formed(draft.messages)
    if answer is None:
        raise Dropped(DropReason.BAD_FORMAT, "it does not pass the reward's format gate")
    outputs = _replay(draft, question, environment)
    if question.is_unanswerable:
        if not declines(answer):
            raise Dropped(DropReason.WRONG_ANSWER, f"{answer!r} answers what the corpus does not")
    elif token_f1(answer, question.golden_answers) == 0:
        raise Dropped(DropReason.WRONG_ANSWER, f"{answer!r} shares no word with a gold answer")
    else:
        _check_support(answer, draft, outputs)
    ruler, limit = Ruler(environment.tokenizer), environment.settings.context_tokens
    if sum(ruler.count(message["content"]) for message in draft.messages) > limit:
        raise Dropped(DropReason.TOO_LONG, f"it is over {ruler.describe(limit)}")
    return outputs


def _replay(draft: Draft, question: Question, environment: TutorEnvironment) -> list[ShownOutput]:
    episode = environment.start(question.question)
    knowledge = Knowledge(question.question, [*question.golden_answers, *draft.bridges])
    turns = [message["content"] for message in draft.messages if message["role"] == "assistant"]
    if len(turns) > environment.settings.max_turns:
        raise Dropped(DropReason.TOO_LONG, f"it has more than {environment.settings.max_turns} turns")
    outputs: list[ShownOutput] = []
    for number, turn in enumerate(turns, 1):
        reasoning = parse_turn(turn).reasoning
        if secret := knowledge.leak_in_reasoning(reasoning):
            raise Dropped(DropReason.LEAK, f"the reasoning of turn {number} gives away {secret!r}")
        if (command := episode.take_turn(turn)) is None:
            break
        if claims_verdict(reasoning):
            raise Dropped(DropReason.LEAK, f"turn {number} gives the verdict and searches on")
        if secret := knowledge.leak_in_command(command):
            raise Dropped(DropReason.LEAK, f"the command of turn {number} gives away {secret!r}")
        outputs.append(environment.search(command, question.question, outputs))
        episode.take_result(outputs[-1].result)
        knowledge.read(outputs[-1])
    if episode.messages != list(draft.messages):
        raise Dropped(DropReason.OUTPUT_DIFFERS, "running its commands again gives other messages")
    return outputs


def _check_support(answer: str, draft: Draft, outputs: list[ShownOutput]) -> None:
    claims = list(draft.grounds) if is_verdict(answer) else [without_verdict(answer), *draft.grounds]
    if not claims:
        raise Dropped(DropReason.UNSUPPORTED, f"nothing is named that {answer!r} rests on")
    shown = [line.whole for output in outputs for line in output.lines]
    for claim in map(WordedText, claims):
        if not any(line.holds(claim) for line in shown):
            raise Dropped(DropReason.UNSUPPORTED, f"no output shows {claim.text!r}")
