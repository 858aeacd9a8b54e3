import json

import pyarrow
import pyarrow.parquet
import pytest

from grepseek.base.errors import GrepSeekError
from grepseek.models.formats.wire import render_answer
from grepseek.training.data.sft_data import IGNORED, Conversation, read_conversations, tokenise
from grepseek.training.rollout import Rollout, Sample
from tests.training import tiny

EPISODE = tiny.plan(tiny.recipe()).settings


def test_parquet_jsonl_and_a_folder_read_alike(tmp_path, guesses):
    rows = [{"id": str(number), "messages": messages} for number, messages in enumerate(guesses)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "train.parquet")
    lines = "\ufeff" + "".join(json.dumps(row) + "\r\n\r\n" for row in rows)
    (tmp_path / "sft.jsonl").write_bytes(lines.encode())
    for path in (tmp_path, tmp_path / "train.parquet", tmp_path / "sft.jsonl"):
        assert [conversation.messages for conversation in read_conversations([path])] == guesses


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", None, "cannot read .*No such file"),
        ("a.jsonl", b"\n", "holds no conversations"),
        ("a.jsonl", b'{"messages": [', "line 1: this is not one JSON object"),
        ("a.jsonl", b'\n{"question": "Who?"}', "line 2: there is no list of `messages`"),
        ("a.jsonl", b'{"messages": [{"role": "system", "content": null}]}', "message 1 needs"),
        ("a.jsonl", b'{"messages": [{"role": "user", "content": "Who?"}]}', "roles must be .* are user"),
        ("a.jsonl", "{}".encode("utf-16"), "not UTF-8"),
        ("a.parquet", b"{}", "as Parquet"),
    ],
)
def test_bad_data_is_named_by_file_and_row(tmp_path, name, content, message):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(GrepSeekError, match=message):
        read_conversations([tmp_path / name])


def test_sft_tokens_are_those_of_a_rollout_that_writes_the_same_turns(qwen_chat, tiny_corpus, conversations):
    [row] = tokenise(conversations[:1], qwen_chat, EPISODE)
    rollout = Rollout("Capital of France?", qwen_chat, EPISODE, 1024)
    for message in conversations[0].messages[2::2]:
        ids = qwen_chat.turn(message)
        rollout.take_sample(Sample(ids, [0.0] * len(ids)))
        rollout.search(tiny_corpus)

    assert row["input_ids"] == rollout.ids
    assert [int(label != IGNORED) for label in row["labels"]] == [0] * len(rollout.prompt_ids) + rollout.mask
    trained = qwen_chat.tokenizer.decode([label for label in row["labels"] if label != IGNORED])
    assert trained.startswith("Look.") and trained.endswith("</answer><|im_end|>")
    assert "stdout" not in trained and "im_start" not in trained


def test_a_long_row_is_reported_and_left_out_whole(qwen_chat, conversations, caplog):
    *start, last = conversations[0].messages
    long = Conversation(
        "row 9", [*start, last | {"content": render_answer("z" * 500, "Paris")}], conversations[0].path
    )
    settings = EPISODE.but(context_tokens=200)
    assert len(tokenise([conversations[0], long], qwen_chat, settings)) == 1
    assert "1 of 2 conversations are over 200 tokens" in caplog.text and "row 9 has" in caplog.text
    with pytest.raises(GrepSeekError, match="1 of 1 conversations are over"):
        tokenise([long], qwen_chat, settings)


def test_a_servers_own_fields_in_a_message_are_left_out(tmp_path, guesses):
    extra = {"assistant": {"native": {"role": "assistant", "tool_calls": []}}, "tool": {"call_id": "1"}}
    messages = [message | extra.get(message["role"], {}) for message in guesses[0]]
    (tmp_path / "rows.jsonl").write_text(json.dumps({"messages": messages}))
    assert read_conversations([tmp_path / "rows.jsonl"])[0].messages == guesses[0]
