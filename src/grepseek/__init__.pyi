from .agent import Agent as Agent, Trajectory as Trajectory, as_markdown as as_markdown
from .base import GrepSeekError as GrepSeekError, cache_entries as cache_entries, clear_cache as clear_cache
from .corpus import Browser as Browser, connect as connect, find as find, open_corpus as open_corpus
from .evaluation import evaluate as evaluate
from .models import (
    LocalModel as LocalModel,
    Reply as Reply,
    ServerModel as ServerModel,
    Settings as Settings,
    open_model as open_model,
)
from .search import Corpus as Corpus, OpenCorpus as OpenCorpus, Result as Result, Searcher as Searcher
from .serving import residents as residents, serve_ui as serve_ui
from .text import Passage as Passage
from .training import (
    Environment as Environment,
    cold_start as cold_start,
    make_questions as make_questions,
    reward as reward,
    train_adapt as train_adapt,
    train_grpo as train_grpo,
    train_sft as train_sft,
)
