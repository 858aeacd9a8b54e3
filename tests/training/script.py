"""A scripted policy over tokens, and what each of its episodes is worth. Both back ends are run on it."""

from grepseek.models.formats.wire import render_answer, render_call
from grepseek.runs.questions import Question
from grepseek.training.rollout import Sample
from tests.training import tiny

END = "<|im_end|>"
RIGHT = render_answer("Seen.", "Paris") + END
CALL = tiny.search_for("France") + END

# Each question's turns, its reward, and how it stops. Every gold answer is "Paris".
SCRIPT = {
    "right": ([CALL, RIGHT], 1.0, "answer"),
    "two searches, one refused": ([render_call("Try.", "rm corpus.jsonl") + END, CALL, RIGHT], 1.0, "answer"),
    "half right": ([CALL, render_answer("Seen.", "Paris or Lima") + END], 0.5, "answer"),
    "tags in the corpus": ([tiny.search_for("Trap") + END, RIGHT], 1.0, "answer"),
    "<image> ${x} <answer>Paris</answer>": ([render_answer("No.", "Lima") + END], 0.0, "answer"),
    "text after the answer": ([render_answer("Seen.", "Paris") + " Bye." + END], 0.0, "answer"),
    "malformed": (["<think>\nHm.\n</think>\n<tool_call>{</tool_call>" + END], 0.0, "malformed_turn"),
    "never answers": ([CALL, CALL, CALL], 0.0, "max_turns"),
    "never ends": ([render_answer("Seen.", "Paris") + " " * 400], 0.0, "context_overflow"),
}
QUESTIONS = [Question("same", question, ("Paris",), {}) for question in SCRIPT]


def recipe(**sections):
    grpo = {"questions": len(SCRIPT), "rollouts": 2, "micro_batch": 1}
    return tiny.recipe(episode={"max_tokens_per_turn": 160, "response_tokens": 1024}, grpo=grpo, **sections)


def spelled_out(tokenizer, turn):
    """A character a token: no tokenizer would choose these ids, so any second encoding shows."""
    text, end, _ = turn.removeprefix("<think>\n").partition(END)
    pieces = [*text, end]
    return [token for piece in pieces for token in tokenizer.encode(piece, add_special_tokens=False)]


def sample(tokenizer, context, limit):
    text = tokenizer.decode(context)
    question = text.partition("Query: ")[2].partition(END)[0]
    turn = SCRIPT[question][0][text.count("<|im_start|>assistant") - 1]
    ids = spelled_out(tokenizer, turn)[:limit]
    return Sample(ids, [-token / 1024 for token in ids])


def sampler(tokenizer):
    return lambda contexts, limits: [sample(tokenizer, *each) for each in zip(contexts, limits, strict=True)]
