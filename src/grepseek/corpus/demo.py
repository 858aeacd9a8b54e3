"""The bundled corpus, which lets a first run need no download of one.

Its passages are model-written: a language model wrote them from memory, and they were not checked
against sources. They are in wiki-18's line format, but they are not Wikipedia's text.
"""

from pathlib import Path

DEMO_CORPUS = Path(__file__).with_name("demo.jsonl")
