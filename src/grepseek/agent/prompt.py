"""Our system prompt. It shows the corpus's format by a made-up line, and quotes nothing of the corpus."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from grepseek.agent.dialects import dialect_of
from grepseek.agent.dialects.general.tools import tools_for
from grepseek.agent.trajectory import NOT_FOUND
from grepseek.base import GrepSeekError, readable_size
from grepseek.corpus import line_format
from grepseek.models import SHELL_TOOL, Settings, Tool
from grepseek.search import OpenCorpus


def default_system_prompt(searcher: OpenCorpus, settings: Settings) -> str:
    """For a model that brings none. It costs a few commands, so make it once for many questions."""
    corpus = searcher.describe()
    facts = {
        "raw": corpus.raw,
        "texts": corpus.has_texts and may_browse(searcher, settings),
        "cite": settings.cite,
        "not_found": NOT_FOUND,
        "native": settings.tool_format == "native",
        "searches": settings.max_turns - 1,
    }
    if settings.dialect == "general":
        tools = {tool["name"]: tool for tool in tools_for(searcher, settings)}
        name = "json" if settings.tool_format == "json" else "general"
        return _rendered(name, **facts, tools=tools, opens=settings.opens_with_find)
    size = None if corpus.size is None else readable_size(corpus.size)
    form = None if corpus.raw else line_format(searcher)
    return _rendered("paper", **facts, size=size, format=form, assist=settings.assist)


def _rendered(name: str, **facts: object) -> str:
    loader = PackageLoader("grepseek.agent", "prompts")
    templates = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True)
    prompt: str = templates.get_template(f"{name}.jinja").render(**facts)
    return prompt


def offered_tools(corpus: OpenCorpus, settings: Settings) -> list[Tool]:
    return tools_for(corpus, settings) if settings.dialect == "general" else [SHELL_TOOL]


def may_browse(corpus: OpenCorpus, settings: Settings) -> bool:
    """Whether the model can list, outline and read files."""
    return dialect_of(settings).browses and corpus.holds_files()


def read_system_prompt(path: Path) -> str:
    try:
        prompt = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise GrepSeekError(f"cannot read the system prompt {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise GrepSeekError(f"the system prompt {path} is not UTF-8: save it in that encoding") from error
    if not prompt.strip():
        raise GrepSeekError(f"the system prompt {path} is empty")
    return prompt
