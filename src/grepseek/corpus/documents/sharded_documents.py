"""A corpus of documents whose passages are split among Ray shards. It does not follow their changes."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from grepseek.corpus.documents.report import Build, documents_identity
from grepseek.search import (
    Description,
    DocumentStore,
    Identity,
    Query,
    Result,
    ShardedCorpus,
    explain_missing,
)
from grepseek.text import stored_name


class ShardedDocuments(ShardedCorpus):
    def __init__(self, build: Build, count: int, *, sketch: bool = True, encoding: str | None = None) -> None:
        super().__init__(build.corpus, count, sketch=sketch)
        with closing(DocumentStore(build.corpus.parent).records) as records:
            self._build, self._encoding, self._records = build, encoding, records.all()

    def search(self, query: Query) -> Result:
        return explain_missing(super().search(query), query, self._build.why_missing)

    def describe(self) -> Description:
        return replace(self._build.description, size=super().describe().size)

    def identity(self) -> Identity:
        return replace(documents_identity(self._records, self._encoding), text=super().identity().text)

    def _all_files(self, *_: object) -> Sequence[str]:
        return [stored_name(record.name) for record in self._records if record.passages]
