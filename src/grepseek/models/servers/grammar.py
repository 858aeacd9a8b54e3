"""The text format as a grammar in llama.cpp's GBNF, which lets a small model write nothing else."""

from grepseek.models.model import Action
from grepseek.models.settings import Settings

_RULES = r"""
call ::= "<tool_call>\n{\"name\": \"shell\", \"arguments\": {\"command\": " command "}}\n</tool_call>"
command ::= "\"" letter{1,400} "\""
letter ::= [^"\\\x00-\x1f] | "\\" ["\\/nt] | "\\u" [0-9a-fA-F]{4}
short ::= "<answer>\n" [^<\n]{1,300} "\n</answer>"
prose ::= [^<{\n ] ([^<] | "<" [^t])*
"""
_MOST_REASONING = 1500


def grammar_for(action: Action, settings: Settings) -> str:
    answer = "prose" if settings.cite else "short"
    actions = {"call": "call", "answer": answer, "either": f"(call | {answer})"}[action]
    if settings.cite:
        return f"root ::= {actions}{_RULES}"
    # In characters, so that a model that loops is stopped with about half of its turn left to act in.
    most = min(2 * (settings.max_tokens_per_turn or _MOST_REASONING), _MOST_REASONING)
    return rf'root ::= "<think>\n" [^<]{{1,{most}}} "</think>\n" {actions}{_RULES}'
