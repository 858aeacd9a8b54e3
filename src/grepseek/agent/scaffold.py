"""Writes the fixed parts of each turn for a model too small to keep to the format.

The model makes two choices: which words of the question to search for, and which words of the
passages are the answer. It is shown a few worked examples of each, in place of the system prompt.
The examples are fiction, so that they give no answer away.
"""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from grepseek.agent.model import Reply
from grepseek.agent.prompt import FOLDER_OPENING
from grepseek.agent.wire import QUESTION_PREFIX, Message, render_answer, render_call
from grepseek.search.command import quote
from grepseek.search.passage import Passage
from grepseek.search.result import CORPUS_NAME

if TYPE_CHECKING:
    from grepseek.agent.local_model import LocalModel

_PASSAGES = 2
_PASSAGE_CHARACTERS = 600
_MAX_TOKENS = 16
# Offered "the", the model often stops there.
_FIRST_WORD = re.compile(r"\b(?!(?:the|an?)\b)\w")

_SUBJECT = """\
Question: Who directed The Silver Orchard?
Topic: The Silver Orchard

Question: what are the leaves of the walnut tree used for
Topic: walnut

Question: What is Ilse Varnhagen's occupation?
Topic: Ilse Varnhagen

Question: when did tomas quill win his first race in the united states
Topic: tomas quill

Question: what is the main ingredient of marzipan
Topic: marzipan

Question: In what city was Ada Renn born?
Topic: Ada Renn

Question: who plays the captain in salt and iron season 2
Topic: salt and iron

Question: {question}
Topic:"""

_KEYWORD = """\
Question: when was the treaty of westmark signed
Keyword: westmark

Question: In what city was Ilse Varnhagen born?
Keyword: Varnhagen

Question: what is the main ingredient of marzipan
Keyword: marzipan

Question: {question}
Keyword:"""

_ANSWER = """\
Passage: The Silver Orchard is a 1958 drama film directed by Tomas Quill and starring Ada Renn.
Question: Who directed The Silver Orchard?
Short answer: Tomas Quill

Passage: The Treaty of Westmark ended the Salt War. It was signed in Dunmarrow on 4 May 1721.
Question: when was the treaty of westmark signed
Short answer: 4 May 1721

Passage: Ilse Varnhagen (born 1934) is an Austrian sculptor. She was born in Graz and lives in Lyon.
Question: What is Ilse Varnhagen's occupation?
Short answer: sculptor

Passage: Ada Renn (1921-1990), who was born in Leeds, England, acted in forty films in Rome.
Question: In what city was Ada Renn born?
Short answer: Leeds

Passage: {passages}
Question: {question}
Short answer:"""


class ScaffoldedModel:
    """Searches for the question's subject, then for one word if that found nothing, and answers."""

    def __init__(self, model: "LocalModel") -> None:
        self.name = model.name
        self.tokenizer = model.tokenizer
        self._model = model
        self._line_ends = [
            self.tokenizer.encode(end, add_special_tokens=False).ids[0] for end in ("\n", "\n\n")
        ]

    def reply(self, messages: Sequence[Message]) -> Reply:
        question = " ".join(messages[1]["content"].removeprefix(QUESTION_PREFIX).split())
        results = [json.loads(message["content"]) for message in messages if message["role"] == "tool"]
        raw = messages[0]["content"].startswith(FOLDER_OPENING)
        if not results:
            subject = self._quote(question, _SUBJECT.format(question=question))
            if not subject:
                return Reply(render_answer("The question has no word to search for.", ""))
            return Reply(render_call(f"I will look up {subject}.", _search_for(subject, raw)))
        if passages := _passages(results[-1]["stdout"]):
            answer = self._quote(passages, _ANSWER.format(passages=passages, question=question))
            return Reply(render_answer("I will answer from these passages.", answer))
        if len(results) == 1:
            word = self._quote(question, _KEYWORD.format(question=question))
            if _search_for(word, raw) != results[0]["command"]:
                return Reply(render_call(f"Nothing matched, so I will try {word}.", _search_for(word, raw)))
        return Reply(render_answer("I found nothing about this.", ""))

    def _quote(self, source: str, prompt: str) -> str:
        """The rest of the prompt's last line, which must be a run of whole words from `source`."""
        starts = [word.start() for word in _FIRST_WORD.finditer(source)]
        texts = [f" {source[start : start + 12 * _MAX_TOKENS]}".partition("\n")[0] for start in starts]
        encoded = self.tokenizer.encode_batch(texts, add_special_tokens=False)
        runs = [(text, run.ids, run.offsets) for text, run in zip(texts, encoded, strict=True)]

        def allowed(chosen: list[int]) -> list[int]:
            tokens = set()
            for text, ids, offsets in runs:
                if ids[: len(chosen)] == chosen:
                    tokens.update(ids[len(chosen) : len(chosen) + 1])
                    if chosen and not text[offsets[len(chosen) - 1][1] :][:1].isalnum():
                        tokens.update(self._line_ends)
            # Once a line end is chosen no run matches, and the model is made to stop.
            return list(tokens) or self._model.end_tokens

        line = self._model.continue_text(prompt, allowed, _MAX_TOKENS)
        return line.partition("\n")[0].strip(" .,;:?!")


def _search_for(words: str, raw: bool) -> str:
    if raw:
        return f"rg -n -i -F {quote(words)} | head -n {_PASSAGES}"
    return f"rg -i -F {quote(words)} {CORPUS_NAME} | head -n {_PASSAGES}"


def _passages(stdout: str) -> str:
    lines = [line for line in stdout.split("\n") if line.strip()]
    return "\n".join(Passage.parse(line).readable()[:_PASSAGE_CHARACTERS] for line in lines[:_PASSAGES])
