"""From a question and its gold to a trajectory: decomposition, discovery, the forward pass, the judge."""

from collections.abc import Iterator
from itertools import chain

from grepseek.agent.episode import Episode
from grepseek.agent.wire import render_answer
from grepseek.runs.questions import Question
from grepseek.training.coldstart.environment import Environment, Output, take_search
from grepseek.training.coldstart.leaks import Knowledge, claims_verdict, is_verdict
from grepseek.training.coldstart.llm import planner
from grepseek.training.coldstart.llm.discovery import Discovery, Hop
from grepseek.training.coldstart.llm.replies import Decomposition, Judgement, Proposal, Reasoning
from grepseek.training.coldstart.llm.teacher import Teacher
from grepseek.training.coldstart.outcome import Draft, Dropped, Reason, Trace
from grepseek.training.coldstart.text import Text
from grepseek.training.coldstart.verifier import verify

_EDIT_TRIES = 3
_FALSE_START_TRIES = 3


class ModelTutor:
    name = "llm"
    reasoning = "model-written"

    def __init__(self, teacher: Teacher, environment: Environment) -> None:
        self._teacher = teacher
        self._environment = environment

    def draft(self, question: Question, trace: Trace, *, recover: bool) -> Draft:
        asked, golds = question.question, list(question.golden_answers)
        plan = self._teacher.ask("decompose", Decomposition, trace, question=asked, answers=golds)
        most_searches = self._environment.settings.max_turns - 1
        if len(plan.sub_questions) > most_searches:
            raise Dropped(Reason.TOO_LONG, f"it needs more than {most_searches} searches")
        answers = (
            golds if is_verdict(golds[0]) else golds + [name for name in plan.aliases if Text(name).letters]
        )
        compares = is_verdict(golds[0]) or plan.comparison
        discovery = Discovery(self._teacher, self._environment, asked, trace)
        hops = (discovery.side_by_side if compares else discovery.backward)(plan.sub_questions, answers)
        secrets = list(dict.fromkeys(answers + [name for hop in hops for name in hop.target]))

        episode, knowledge = self._environment.start(asked), Knowledge(asked, secrets)
        recover = recover and len(hops) < most_searches
        read: list[Output] = []
        for hop in hops:
            if recover and (false_start := self._false_start(hop, episode, knowledge, trace)):
                self._step(false_start, episode, knowledge, trace)
                recover = False
            # It was found out of turn, and in assisted search what has been shown by now gives way.
            again = self._environment.settings.assist and read
            read.append(self._environment.search(hop.output.command, asked, read) if again else hop.output)
            self._step(read[-1], episode, knowledge, trace)
        final = planner.give_answer(self._teacher, episode.messages[1:], trace)
        episode.take_turn(render_answer(final.reasoning, final.answer))

        grounds = [hop.target[0] for hop in hops] if compares else []
        draft = Draft(episode.messages, [name for name in secrets if name not in golds], grounds)
        # Code is cheaper than the judge, and names a fault exactly.
        verify(draft, question, self._environment)
        judgement = self._teacher.ask("coherence", Judgement, trace, conversation=episode.messages[1:])
        if not judgement.passes:
            raise Dropped(Reason.INCOHERENT, judgement.reason)
        return draft

    def _step(self, output: Output, episode: Episode, knowledge: Knowledge, trace: Trace) -> None:
        """Add one search. The Planner reads the episode, so nothing enters it unchecked."""
        if secret := knowledge.leak_in_command(output.command):
            raise Dropped(Reason.LEAK, f"the command {output.command} gives away {secret!r}")
        conversation = episode.messages[1:]
        draft = planner.draft_reasoning(self._teacher, conversation, trace)
        leaked: list[str] = []
        for _ in range(_EDIT_TRIES):
            fields = {
                "conversation": conversation,
                "draft": draft,
                "command": output.command,
                "leaked": leaked,
            }
            reasoning = self._teacher.ask("edit", Reasoning, trace, **fields).reasoning
            secret = "the verdict" if claims_verdict(reasoning) else knowledge.leak_in_reasoning(reasoning)
            if secret is None:
                take_search(episode, reasoning, output)
                knowledge.read(output)
                return
            leaked.append(secret)
        raise Dropped(Reason.LEAK, f"the Tutor's reasoning keeps giving away {leaked[-1]!r}")

    def _false_start(self, hop: Hop, episode: Episode, knowledge: Knowledge, trace: Trace) -> Output | None:
        """A search that came back empty: one of the Tutor's own failures if any will do."""
        for output in chain(hop.empty_tries, self._narrower(hop, episode, trace)):
            if output.is_empty and not knowledge.leak_in_command(output.command):
                return output
        return None

    def _narrower(self, hop: Hop, episode: Episode, trace: Trace) -> Iterator[Output]:
        tried: list[str] = []
        for _ in range(_FALSE_START_TRIES):
            fields = {"conversation": episode.messages[1:], "command": hop.output.command, "tried": tried}
            tried.append(self._teacher.ask("false_start", Proposal, trace, **fields).command)
            yield self._environment.search(tried[-1], episode.question)
