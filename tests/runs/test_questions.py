import json
from collections import Counter

import pytest

from grepseek import GrepSeekError
from grepseek.runs.questions import MAX_FILE_BYTES, Question, read_questions, select_questions

ROWS = [
    {"id": "a", "question": "Who, then, built Zürich?", "golden_answers": ["Romans", "the Celts"]},
    {"id": "0", "question": "When?", "golden_answers": ["1848"]},
]
EXPECTED = [Question(row["id"], row["question"], tuple(row["golden_answers"])) for row in ROWS]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
CSV = 'id,question,answer\na,"Who, then, built Zürich?","[""Romans"", ""the Celts""]"\n0,When?,1848\n'


def read(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_questions(path)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("q.jsonl", JSONL),
        ("Q.JSONL", "\ufeff\r\n" + JSONL.replace("\n", "\r\n\r\n")),
        ("q.jsonl", JSONL.replace("question", "query").replace('"id"', '"qid"').replace('"0"', "0")),
        ("q.jsonl", JSONL.replace('["1848"]', "1848").replace("golden_answers", "Answer")),
        ("q.json", JSONL),
        ("q.json", json.dumps(ROWS, indent=2)),
        ("q.json", json.dumps({"note": "data", "data": ROWS})),
        ("q.jsonl", JSONL.encode("utf-16")),
        ("q.jsonl", JSONL.replace('"golden_answers"', '"answer": "a guess", "ground_truth"')),
        ("q.jsonl", JSONL.replace("golden_answers", "expectedAnswer")),
        ("q.csv", CSV),
        ("q.csv", CSV.replace("\n", "\r\n").encode("utf-16")),
        ("q.csv", CSV.replace("answer", "Expected answer")),
        ("q.csv", CSV.replace("answer", "Ground-Truth")),
        ("q.csv", f"```csv\n{CSV}```\n"),
        ("q.csv", CSV.replace("0,When", "id,question,answer\n0,When")),
        ("q.csv", "\ufeffMy questions,,\r\n,,\r\n" + CSV.replace("\n", ",\r\n") + ",,\r\n"),
        (
            "q.csv",
            "sep=;\nID; Question ;Golden answers\r"
            "a;Who, then, built Zürich?;['Romans', 'the Celts']\r0;When?;1848",
        ),
        ("q.tsv", 'id\tquery\tanswers\na\tWho, then, built Zürich?\t["Romans", "the Celts"]\n0\tWhen?\t1848'),
    ],
)
def test_every_format_gives_the_same_questions(tmp_path, name, content):
    assert read(tmp_path, name, content) == EXPECTED


@pytest.mark.parametrize("saved", ["cp1252", "utf-8"])
def test_an_encoding_can_be_named(tmp_path, saved):
    (tmp_path / "q.csv").write_text(CSV, encoding=saved)
    assert read_questions(tmp_path / "q.csv", encoding="cp1252") == EXPECTED


def test_an_answer_beside_an_empty_ground_truth_is_not_gold(tmp_path):
    assert read(tmp_path, "q.csv", "question,answer,ground_truth\nWho?,a guess,")[0].golden_answers == ()


def test_plain_text_is_one_question_a_line(tmp_path):
    questions = read(tmp_path, "mine.txt", "\ufeffWho?\r\n\r\n  Where,\u2028then? ")
    assert questions == [Question("mine_0", "Who?"), Question("mine_1", "Where,\u2028then?")]


def test_metadata_is_kept_and_missing_answers_are_none(tmp_path):
    content = '{"question": "Who?", "answer": NaN, "metadata": {"type": ["x"]}}'
    assert read(tmp_path, "q.jsonl", content) == [Question("q_0", "Who?", (), {"type": ["x"]})]


def test_a_row_of_totals_is_left_out_with_a_warning(tmp_path, caplog):
    assert len(read(tmp_path, "q.csv", "question,answer,marks\nWho?,Me,2\nTotal,,2\n")) == 1
    assert "line 3 is a row of totals" in caplog.text


def test_brackets_in_a_cell_need_not_be_a_list(tmp_path):
    assert read(tmp_path, "q.csv", "question,answer\nWhich?,[1]")[0].golden_answers == ("[1]",)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("q.jsonl", JSONL + '\n{"question": "cut"\n' + JSONL, "line 4: this is not valid JSON"),
        ("q.jsonl", JSONL + '{"question": "cut\n', "line 3: this is not valid JSON"),
        ("q.jsonl", JSONL + '{"prompt": "Who?"}', "line 3: 'question' .* is missing"),
        ("q.jsonl", JSONL + JSONL, "line 3: the id 'a' is also on line 1"),
        ("q.jsonl", "```json\n" + JSONL, "line 1: this is not valid JSON .*'```json'"),
        ("q.jsonl", JSONL + "7", "line 3: expected an object"),
        ("q.jsonl", '{"question": "Who?", "answers": {"text": ["x"]}}', "line 1: 'answers' should hold text"),
        ("q.jsonl", '{"question": "\\ud83d"}', "line 1: .* half of a character"),
        ("q.jsonl", "[" * 100_000, "line 1: this JSON cannot be read"),
        ("q.json", '{"data": [\n{"question": "Who?"},\n\n{"question": " "}]}', "line 4: 'question'"),
        ("q.json", '[\n{"question": "Who?"},\n{"question": Who}]', "line 3: this is not valid JSON"),
        ("q.csv", 'question,answer\n"Two\nlines",x\nWho, me?,y\n', "line 4: there are more cells"),
        ("q.csv", 'question,answer\n"Who?,x\nWhen?,y\n', "line 2: this is not valid CSV"),
        ("q.csv", "Who?,x\n", "line 1: there is no header row"),
        ("q.csv", "question,answer,Answer\nWho?,x,y", "line 1: there are two columns called 'answer'"),
        ("q.csv", CSV.encode("cp1252"), r"not UTF-8 \(see line 2\).*with `encoding`"),
        ("q.txt", "Who?".encode("utf-16-le"), "NUL bytes"),
        ("q.txt", JSONL, "line 1: this is JSON"),
        ("q.txt", "\n \n", "holds no questions"),
        ("q.xlsx", "PK", "questions are read from"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_bad_row_is_named_by_file_and_line(tmp_path, name, content, message):
    with pytest.raises(GrepSeekError, match=f"{name}.*{message}"):
        read(tmp_path, name, content)


def test_a_corpus_given_by_mistake_is_refused_unread(tmp_path):
    with (tmp_path / "huge.jsonl").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(GrepSeekError, match="limit of 1 GiB"):
        read_questions(tmp_path / "huge.jsonl")


def test_samples_are_fair_nested_and_in_file_order():
    items = list(range(20))
    assert select_questions(items, offset=5, limit=3) == [5, 6, 7]
    assert select_questions(items, sample=99) == items
    small, large = (select_questions(items, sample=size, seed=3) for size in (4, 10))
    assert set(small) < set(large)
    assert large == sorted(large)
    drawn = Counter(item for seed in range(2000) for item in select_questions(items, sample=5, seed=seed))
    assert all(430 < drawn[item] < 570 for item in items)
