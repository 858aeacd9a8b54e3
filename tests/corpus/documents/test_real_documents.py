"""Files that are not in the repository: situations from public bug reports, and annual reports."""

import json
import re

import pytest

from grepseek import open_corpus
from grepseek.search.command.parsing import quote
from grepseek.text.passage import Passage


def found(corpus, phrase, **options):
    result = corpus.run(f"rg -i -F {quote(phrase)} corpus.jsonl", **options)
    assert "No line" not in result.notice, phrase
    return [Passage.parse(line) for line in result.stdout.decode().split("\n")[:-1]]


def test_every_case_holds(shared):
    cases = [json.loads(line) for line in (shared / "documents/cases.jsonl").read_text().splitlines()]
    assert cases
    for case in cases:
        with open_corpus(shared / "documents/cases" / case["case"], encoding=case.get("encoding")) as corpus:
            assert case["expect_file"] in [
                each.file for each in found(corpus, case["phrase"], assist=True)
            ], case
            assert "expect_absent" not in case or not found(corpus, case["expect_absent"]), case


@pytest.mark.parametrize("name", ["ADOBE_2015", "AMCOR_2023", "COCACOLA_2017"])
def test_a_piece_of_a_balance_sheet_shows_its_name_years_and_units(shared, name):
    with open_corpus(shared / f"data/annual-reports/{name}_10K.pdf") as corpus:
        pieces = [
            each for each in found(corpus, "Total current liabilities") if "held for sale;" not in each.text
        ]
    assert pieces
    for piece in pieces:
        assert piece.title != "Document"
        assert re.search(r"balance sheet", piece.text, re.I) and name[-4:] in piece.text
        assert re.search(r"in (thousands|millions)", piece.text, re.I)
