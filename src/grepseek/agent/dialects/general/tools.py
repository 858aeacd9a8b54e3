"""The tools that a general model is offered. They are described with no example that it could copy."""

from typing import Any

from grepseek.corpus import line_format
from grepseek.models import Settings, Tool
from grepseek.search import CORPUS_NAME, FOLDER_PROGRAMS, PROGRAMS, OpenCorpus

_FIND = "Find the passages that best fit a question or a few plain words, in any form and order."
_READ = "Read a part of one document, or its start."


def offers_find(corpus: OpenCorpus) -> bool:
    return corpus.finds_plain_words and not corpus.describe().raw


def tools_for(corpus: OpenCorpus, settings: Settings) -> list[Tool]:
    has_files, tools = corpus.holds_files(), list[Tool]()
    if settings.assist and offers_find(corpus):
        confining: dict[str, dict[str, Any]] = {
            "paths": {
                "type": "array",
                "items": {"type": "string"},
                "description": "Files, folders or globs. Give them whenever the question names a document.",
            },
            "per_file": {
                "type": "integer",
                "description": "So many passages of every file, to ask the same of many documents.",
            },
        }
        tools.append(_tool("find", _FIND, words={"type": "string"}, **(confining if has_files else {})))
    if has_files:
        page = _text("A page, slide, message or sheet, or a range of pages.")
        lines = _text("The first and last line, with a hyphen between them.")
        tools.append(_tool("read", _READ, file={"type": "string"}, page=page, lines=lines))
    tools.append(_tool("shell", _shell_description(corpus, settings), command=_text("One line.")))
    return tools


def _tool(name: str, description: str, **parameters: dict[str, Any]) -> Tool:
    """Only the first parameter is required."""
    schema = {"type": "object", "properties": parameters, "required": list(parameters)[:1]}
    return {"name": name, "description": description, "parameters": schema}


def _text(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description}


def _shell_description(corpus: OpenCorpus, settings: Settings) -> str:
    is_raw, has_files = corpus.describe().raw, corpus.holds_files()
    in_a_folder = is_raw or (has_files and corpus.holds_texts())
    programs = ", ".join(FOLDER_PROGRAMS if in_a_folder else PROGRAMS)
    parts = [
        f"Run a read-only pipeline, for an exact name or phrase, a regex or a count. It may use {programs}."
    ]
    if is_raw:
        parts.append(
            "It runs in the folder of the files. A match is one line, so ask for context to see more."
        )
    elif in_a_folder:
        parts.append(
            "It runs in the folder, where each document is a file of its text. A PDF, a sheet or a message "
            "has a paragraph or a row on each line. Do arithmetic with awk."
        )
    else:
        parts += _about_the_passages(corpus, settings)
    if has_files:
        parts.append("The command outline, given a file, lists its headings.")
    if not settings.assist:
        parts.append("Matches come in file order, and case matters unless you pass -i.")
    elif is_raw:
        parts.append("If nothing matches, other cases and spellings are tried.")
    else:
        parts.append("With rg -F, case and accents do not matter and the best passages come first.")
    return " ".join([*parts, "End a search with head."])


def _about_the_passages(corpus: OpenCorpus, settings: Settings) -> list[str]:
    form = line_format(corpus)
    parts = [f"The documents are in one file, {CORPUS_NAME}, with one passage a line."]
    if form.example:
        parts.append(f"Its lines have this form: {form.example}")
    elif form.is_json:
        parts.append("Each line is a JSON object.")
    if form.has_escapes and not settings.assist:
        parts.append(
            "Letters outside ASCII may be stored as \\uXXXX, so search for the plain part of a name."
        )
    if corpus.holds_files():
        parts.append(f"To search only some files, give a file, a folder or a glob in place of {CORPUS_NAME}.")
    return parts
