"""BM25 by tantivy over the same passages: stemmed, with each one's title, headings and path."""

import re
from pathlib import Path

import tantivy

from grepseek.base.terminal import progress_bar
from grepseek.text.passage import Passage

_WORD = re.compile(r"[^\W_]+")


class Bm25:
    """Its index is kept beside the corpus."""

    def __init__(self, corpus: Path) -> None:
        self._corpus, folder = corpus, corpus.with_suffix(".tantivy")
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("text", tokenizer_name="en_stem", index_option="freq")
        schema.add_unsigned_field("offset", stored=True)
        folder.mkdir(exist_ok=True)
        self._index = tantivy.Index(schema.build(), str(folder))
        if not self._index.searcher().num_docs:
            self._build()
        self._searcher = self._index.searcher()

    def search(self, words: str, top: int) -> list[Passage]:
        query = self._index.parse_query(" ".join(_WORD.findall(words.lower())), ["text"])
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
                document = tantivy.Document(text=f"{passage.file} {passage.title} {passage.text}")
                document.add_unsigned("offset", offset)
                writer.add_document(document)
                offset += len(line)
                bar.update(len(line))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
