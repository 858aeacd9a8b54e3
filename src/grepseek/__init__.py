"""A language model that answers questions by running rg and grep on a raw corpus."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from grepseek.errors import GrepSeekError as GrepSeekError

if TYPE_CHECKING:
    from grepseek.agent.local_model import LocalModel as LocalModel
    from grepseek.agent.loop import Agent as Agent
    from grepseek.agent.model import Reply as Reply
    from grepseek.agent.open_model import open_model as open_model
    from grepseek.agent.saving import as_markdown as as_markdown
    from grepseek.agent.server_model import ServerModel as ServerModel
    from grepseek.agent.settings import Settings as Settings
    from grepseek.agent.trajectory import Trajectory as Trajectory
    from grepseek.cache.entries import cache_entries as cache_entries
    from grepseek.cache.entries import clear_cache as clear_cache
    from grepseek.corpus.browse.browser import Browser as Browser
    from grepseek.corpus.browse.finding import find as find
    from grepseek.evaluation.runner import evaluate as evaluate
    from grepseek.search.corpus import Corpus as Corpus
    from grepseek.search.passage import Passage as Passage
    from grepseek.search.result import Result as Result
    from grepseek.search.result import Searcher as Searcher
    from grepseek.serving.client import connect as connect
    from grepseek.serving.location import open_corpus as open_corpus
    from grepseek.serving.ui.server import serve_ui as serve_ui
    from grepseek.training.adapt import train_adapt as train_adapt
    from grepseek.training.coldstart.start import cold_start as cold_start
    from grepseek.training.environment import Environment as Environment
    from grepseek.training.questions.run import make_questions as make_questions
    from grepseek.training.rewards import reward as reward
    from grepseek.training.stages import train_grpo as train_grpo
    from grepseek.training.stages import train_sft as train_sft

# Names load on first use, so that a search does not pay for importing a model client.
_HOMES = {
    "Agent": "grepseek.agent.loop",
    "LocalModel": "grepseek.agent.local_model",
    "ServerModel": "grepseek.agent.server_model",
    "Trajectory": "grepseek.agent.trajectory",
    "Settings": "grepseek.agent.settings",
    "Reply": "grepseek.agent.model",
    "open_model": "grepseek.agent.open_model",
    "as_markdown": "grepseek.agent.saving",
    "serve_ui": "grepseek.serving.ui.server",
    "evaluate": "grepseek.evaluation.runner",
    "Browser": "grepseek.corpus.browse.browser",
    "find": "grepseek.corpus.browse.finding",
    "Passage": "grepseek.search.passage",
    "Corpus": "grepseek.search.corpus",
    "Result": "grepseek.search.result",
    "Searcher": "grepseek.search.result",
    "cache_entries": "grepseek.cache.entries",
    "clear_cache": "grepseek.cache.entries",
    "connect": "grepseek.serving.client",
    "open_corpus": "grepseek.serving.location",
    "make_questions": "grepseek.training.questions.run",
    "train_adapt": "grepseek.training.adapt",
    "cold_start": "grepseek.training.coldstart.start",
    "train_sft": "grepseek.training.stages",
    "train_grpo": "grepseek.training.stages",
    "Environment": "grepseek.training.environment",
    "reward": "grepseek.training.rewards",
}

__all__ = ["GrepSeekError"]
__all__.extend(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'grepseek' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted(__all__)
