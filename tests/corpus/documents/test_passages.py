import random

import pytest

from grepseek.corpus.documents.cutting import PASSAGE_BYTES, cut
from grepseek.corpus.documents.document import Code, Heading, Row, Table, Text


def passages(text):
    return [(each.number, each.text) for each in cut([Text(1, text)])]


@pytest.mark.parametrize("seed", range(20))
def test_every_short_phrase_is_whole_in_a_passage_that_knows_its_line(seed):
    chance = random.Random(seed)
    gaps = [" "] * chance.choice([3, 30]) + chance.sample(
        ["\n", ". ", "\n\n", ".\n", "  \t"], chance.randint(1, 5)
    )
    text = "".join(f"w{number}é{chance.choice(gaps)}" for number in range(chance.choice([600, 4000])))
    words, found = text.split(), passages(text)
    everything = "\n".join(passage for _, passage in found)
    assert all(" ".join(words[start : start + 6]) in everything for start in range(len(words)))
    for line, passage in found:
        assert len(passage.encode()) <= PASSAGE_BYTES
        assert set(passage.split()) <= set(words)
        assert passage.split()[0] in text.split("\n")[line - 1].split()
    assert sum(len(passage) for _, passage in found) < 1.5 * len(text)


def test_a_heading_starts_a_passage_and_a_sentence_ends_one():
    sentence = "This sentence has seven words in it. "
    found = list(cut([Text(1, sentence * 14), Heading(2, "Next"), Text(3, sentence * 30)]))
    assert [(each.headings, each.number) for each in found] == [((), 1), (("Next",), 3), (("Next",), 3)]
    assert all(each.text.startswith("This") and each.text.endswith("it.") for each in found)


def test_a_heading_holds_until_its_like_and_none_is_lost():
    blocks = [Heading(1, "A"), Heading(2, "Empty", 2), Heading(3, "B", 2), Text(4, "b"), Heading(5, "C")]
    assert [(each.headings, each.text) for each in cut(blocks)] == [
        (("A", "Empty"), "Empty"),
        (("A", "B"), "b"),
        (("C",), "C"),
    ]


@pytest.mark.parametrize("seed", range(30))
def test_no_word_is_lost_and_no_row_has_another_tables_header(seed):
    chance, blocks, header_of = random.Random(seed), [], {}

    def words(most, header=""):
        new = [f"w{len(header_of) + at}" for at in range(chance.randint(1, most))]
        header_of.update(dict.fromkeys(new, header))
        return " ".join(new)

    for number in range(60):
        if (kind := chance.choice([Text, Text, Code, Heading, Table])) is Table:
            rows = [Row(0, words(20, f"h{number}")) for _ in range(chance.randint(1, 40))]
            blocks += [Table(f"h{number}", ""), *rows]
        else:
            blocks.append(kind(0, words(chance.choice([5, 400]))))
    found = list(cut(blocks))
    assert {word for each in found for word in " ".join([*each.headings, each.text]).split()} >= set(
        header_of
    )
    for each in found:
        assert each.table == header_of[each.text.split()[0]]
        assert not each.table or {header_of[word] for word in each.text.split()} == {each.table}


@pytest.mark.parametrize("seed", range(10))
def test_code_keeps_each_line_at_its_number(seed):
    chance = random.Random(seed)
    lines = [chance.choice(["", f"{' ' * chance.randint(0, 12)}x{at} = f(a,  b). y"]) for at in range(2000)]
    found = cut([Code(1, "\n".join(lines))])
    shown = [pair for each in found for pair in enumerate(each.text.split("\n"), each.number) if pair[1]]
    assert shown == [pair for pair in enumerate(lines, 1) if pair[1]]


@pytest.mark.parametrize("full_stop", ["。", ""])
def test_text_without_spaces_is_cut_and_its_wrapped_lines_join(full_stop):
    text = "".join(chr(0x4E00 + number) + full_stop * (number % 23 == 22) for number in range(23 * 60))
    found = [
        passage for _, passage in passages("\n".join(text[at : at + 40] for at in range(0, len(text), 40)))
    ]
    assert all(len(passage.encode()) <= PASSAGE_BYTES and passage.endswith(full_stop) for passage in found)
    assert all(any(text[at : at + 12] in passage for passage in found) for at in range(len(text)))
