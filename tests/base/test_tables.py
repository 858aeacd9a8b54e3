import pytest

from grepseek.base.tables import BadQuote, find_delimiter, read_rows


def read(text):
    return list(read_rows(text, find_delimiter(text)))


@pytest.mark.parametrize("delimiter", ",;\t|")
def test_rows_come_with_the_line_where_they_start(delimiter):
    text = 'Prices\nname,note\n\n,\nCafé, "two\n""lines"""\nPie,hot'.replace(",", delimiter)
    assert read(text) == [
        (1, ["Prices"]),
        (2, ["name", "note"]),
        (5, ["Café", 'two\n"lines"']),
        (7, ["Pie", "hot"]),
    ]


@pytest.mark.parametrize("wrapped", ["sep=;\n{}", '"sep=;"\n{}', "sep=;;;\n{}", "```csv\n{}```\n"])
def test_what_is_around_a_table_is_no_row(wrapped):
    assert read(wrapped.format("a;b\n1;2\n")) == [(2, ["a", "b"]), (3, ["1", "2"])]


@pytest.mark.parametrize(
    ("text", "delimiter"),
    [
        ("Tea;1,50\nPie;2,00\n", ";"),
        ("sep=|\na,b|c\nd,e|f\n", "|"),
        ("a\tb\n1\n2\n3\n4\t5\n", "\t"),
        ("note\nHot; sweet\nCold\nDry\n", ","),
        ("", ","),
    ],
)
def test_the_delimiter_is_told_from_marks_in_the_text(text, delimiter):
    assert find_delimiter(text) == delimiter


def test_a_known_header_settles_the_delimiter():
    assert find_delimiter("name\na;b\nc;d\n", lambda cells: "name" in cells) == ","


def test_a_quote_that_cannot_be_quoting_is_text_between_tabs():
    assert read('a\tb\n"Heidi" is a book\t1\n"open\t2\n"two\nlines"\t3\n"last\t4') == [
        (1, ["a", "b"]),
        (2, ['"Heidi" is a book', "1"]),
        (3, ['"open', "2"]),
        (4, ["two\nlines", "3"]),
        (6, ['"last', "4"]),
    ]


@pytest.mark.parametrize("row", ['"open,2', '"Heidi" is a book,2'])
def test_between_commas_it_is_an_error(row):
    with pytest.raises(BadQuote) as raised:
        read(f'a,b\n"two\nlines",1\n{row}\nlast,3\n')
    assert raised.value.line == 4


def test_a_cell_may_be_long():
    assert read("a,b\n1," + "x" * 200_000)[1] == (2, ["1", "x" * 200_000])
