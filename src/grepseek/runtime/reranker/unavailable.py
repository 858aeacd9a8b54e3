"""The one error of this package."""

from grepseek.base import GrepSeekError


class RerankerUnavailable(GrepSeekError):
    """The model cannot be fetched or run. The caller can keep the order that it had."""
