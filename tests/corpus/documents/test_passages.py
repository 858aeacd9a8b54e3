import random

import pytest

from grepseek.corpus.documents.passages import PASSAGE_BYTES, cut
from grepseek.corpus.documents.text import read_markdown


def passages(text):
    return list(cut(read_markdown(text.encode()).sections[0]))


@pytest.mark.parametrize("seed", range(20))
def test_every_short_phrase_is_whole_in_a_passage_that_knows_its_line(seed):
    chance = random.Random(seed)
    gaps = [" "] * chance.choice([3, 30]) + chance.sample(
        ["\n", ". ", "\n\n", ".\n", "  \t"], chance.randint(1, 5)
    )
    text = "".join(f"w{number}é{chance.choice(gaps)}" for number in range(600))
    words, found = text.split(), passages(text)
    for start in range(len(words)):
        assert any(" ".join(words[start : start + 6]) in passage for _, passage in found)
    for line, passage in found:
        assert len(passage.encode()) <= PASSAGE_BYTES
        assert set(passage.split()) <= set(words)
        assert passage.split()[0] in text.split("\n")[line - 1].split()
    assert sum(len(passage) for _, passage in found) < 1.5 * len(text)


def test_a_heading_starts_a_passage_and_a_sentence_ends_one():
    sentence = "This sentence has seven words in it. "
    found = passages(f"{sentence * 14}\n## Next\n{sentence * 30}")
    assert found[0] == (1, (sentence * 14).strip())
    assert found[1][0] == 2
    assert found[1][1].startswith("## Next This")
    assert all(passage.endswith("it.") for _, passage in found)


@pytest.mark.parametrize("full_stop", ["。", ""])
def test_text_without_spaces_is_cut_and_its_wrapped_lines_join(full_stop):
    text = "".join(chr(0x4E00 + number) + full_stop * (number % 23 == 22) for number in range(23 * 60))
    found = [
        passage for _, passage in passages("\n".join(text[at : at + 40] for at in range(0, len(text), 40)))
    ]
    assert all(len(passage.encode()) <= PASSAGE_BYTES and passage.endswith(full_stop) for passage in found)
    assert all(any(text[at : at + 12] in passage for passage in found) for at in range(len(text)))
