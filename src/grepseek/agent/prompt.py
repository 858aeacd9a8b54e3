"""Our system prompt. It shows the corpus's format by a made-up line, and quotes nothing of the corpus."""

from importlib.resources import files
from pathlib import Path

from jinja2 import StrictUndefined, Template

from grepseek.agent.dialects import dialect_of
from grepseek.agent.trajectory import NOT_FOUND
from grepseek.base import GrepSeekError, readable_size
from grepseek.corpus import line_format
from grepseek.models import Settings
from grepseek.search import OpenCorpus


def default_system_prompt(searcher: OpenCorpus, settings: Settings) -> str:
    """A prompt for general models. It costs a few commands, so make it once for many questions."""
    corpus = searcher.describe()
    source = (files("grepseek.agent") / "prompts" / "system.jinja").read_text(encoding="utf-8")
    template = Template(source, undefined=StrictUndefined, trim_blocks=True)
    prompt: str = template.render(
        raw=corpus.raw,
        texts=corpus.has_texts and may_browse(searcher, settings),
        size=None if corpus.size is None else readable_size(corpus.size),
        format=None if corpus.raw else line_format(searcher),
        assist=settings.assist,
        browses=may_browse(searcher, settings),
        finds=settings.dialect == "general" and settings.assist and not corpus.raw,
        cite=settings.cite,
        not_found=NOT_FOUND,
        native=settings.tool_format == "native",
        searches=settings.max_turns - 1,
    )
    return prompt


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
