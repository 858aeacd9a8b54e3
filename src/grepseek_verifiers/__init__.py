"""The taskset `grepseek-verifiers`. verifiers finds a plugin only as a top-level package of that name."""

from grepseek.training import SearchEnv, SearchHarness, SearchTaskset

__all__ = ["SearchEnv", "SearchHarness", "SearchTaskset"]
