"""A corpus of documents whose passages are split among Ray shards. It does not follow their changes."""

from collections.abc import Sequence
from dataclasses import replace

from grepseek.corpus.documents.report import Build
from grepseek.search import Description, Identity, Query, Result, ShardedCorpus, explain_missing


class ShardedDocuments(ShardedCorpus):
    def __init__(self, build: Build, count: int, *, sketch: bool = True) -> None:
        super().__init__(build.corpus, count, sketch=sketch)
        self._build = build

    def search(self, query: Query) -> Result:
        return explain_missing(super().search(query), query, self._build.why_missing)

    def describe(self) -> Description:
        return replace(self._build.description, size=super().describe().size)

    def identity(self) -> Identity:
        return replace(self._build.identity, text=super().identity().text)

    def _all_files(self, *_: object) -> Sequence[str]:
        return self._build.names
