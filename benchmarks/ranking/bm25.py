"""BM25 by tantivy over the same passages: stemmed, with each one's title, headings and path."""

import re
from itertools import pairwise
from pathlib import Path

import tantivy

from grepseek.base.terminal import progress_bar
from grepseek.text.passage import Passage
from grepseek.text.words import CHINESE_AND_JAPANESE

_STEMMED = {"en": "english", "de": "german", "ru": "russian", "ar": "arabic"}
_HAN = re.compile(f"[{CHINESE_AND_JAPANESE}]{{2,}}")


class Bm25:
    """Its index is kept beside the corpus."""

    def __init__(self, corpus: Path, language: str = "en") -> None:
        self._corpus, folder = corpus, corpus.with_suffix(".tantivy")
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("text", tokenizer_name="stems", index_option="freq")
        schema.add_unsigned_field("offset", stored=True)
        folder.mkdir(exist_ok=True)
        self._index = tantivy.Index(schema.build(), str(folder))
        analyzer = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple()).filter(tantivy.Filter.lowercase())
        if language in _STEMMED:
            analyzer = analyzer.filter(tantivy.Filter.stemmer(_STEMMED[language]))
        self._analyzer = analyzer.build()
        self._index.register_tokenizer("stems", self._analyzer)
        if not self._index.searcher().num_docs:
            self._build()
        self._searcher = self._index.searcher()

    def search(self, words: str, top: int, *, repeats: bool = False) -> list[Passage]:
        """With `repeats`, a word counts as often as it is asked. That helps only with long questions."""
        stems = self._analyzer.analyze(_in_pairs(words))
        terms = (
            tantivy.Query.term_query(self._index.schema, "text", stem, "freq")
            for stem in (stems if repeats else dict.fromkeys(stems))
        )
        query = tantivy.Query.boolean_query([(tantivy.Occur.Should, term) for term in terms])
        passages = []
        with self._corpus.open("rb") as lines:
            for _, address in self._searcher.search(query, top, count=False).hits:
                lines.seek(self._searcher.doc(address)["offset"][0])
                passages.append(Passage.parse(lines.readline().decode()))
        return passages

    def _build(self) -> None:
        writer, offset = self._index.writer(512 << 20, 1), 0
        with self._corpus.open("rb") as lines, progress_bar("BM25", self._corpus.stat().st_size, "B") as bar:
            for line in lines:
                passage = Passage.parse(line.decode())
                document = tantivy.Document(text=_in_pairs(f"{passage.file} {passage.title} {passage.text}"))
                document.add_unsigned("offset", offset)
                writer.add_document(document)
                offset += len(line)
                bar.update(len(line))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()


def _in_pairs(text: str) -> str:
    """Overlapping pairs of characters stand in for Chinese words, as they do in Lucene."""
    return _HAN.sub(lambda run: f" {' '.join(map(''.join, pairwise(run[0])))} ", text)
