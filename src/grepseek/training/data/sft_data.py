"""Conversations for SFT: reading them, and giving them the tokens that a rollout would see."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grepseek.base import GrepSeekError, progress_bar, read_parquet
from grepseek.models import Message, Settings
from grepseek.training.chat_tokens import ChatTokens
from grepseek.training.data.coldstart.folder import TRAIN, VALIDATION

IGNORED = -100
"""The label of a token that has no loss."""
_NAMED_ROWS = 5
_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Conversation:
    origin: str
    """Its file and row, for messages."""
    messages: list[Message]
    path: Path
    mode: str | None = None
    """Whether its searches were "exact" or "assisted", where the row says."""


def read_conversations(paths: Sequence[Path]) -> list[Conversation]:
    """Rows with `messages`, from Parquet files, JSONL files, or the folders of cold starts."""
    conversations = []
    for given in paths:
        path = given / TRAIN if given.is_dir() else given
        try:
            rows = list(_parquet_rows(path) if path.suffix.lower() == ".parquet" else _json_rows(path))
        except OSError as error:
            raise GrepSeekError(f"cannot read {path}: {error.strerror or error}") from error
        except UnicodeDecodeError as error:
            raise GrepSeekError(f"{path} is not UTF-8: save it in that encoding") from error
        if not rows:
            raise GrepSeekError(f"{path} holds no conversations")
        conversations += [_conversation(row, origin, path) for origin, row in rows]
    if not conversations:
        raise GrepSeekError("no conversations were given")
    return conversations


def read_validation(paths: Sequence[Path]) -> list[Conversation]:
    """Those that cold starts have withheld, beside the files that are trained on."""
    folders = [
        path if path.is_dir() else path.parent for path in paths if path.is_dir() or path.name == TRAIN
    ]
    files = [folder / VALIDATION for folder in folders if (folder / VALIDATION).is_file()]
    withheld = [file for file in files if file not in paths and any(read_parquet(file))]
    return read_conversations(withheld) if withheld else []


def tokenise(
    conversations: Sequence[Conversation], chat: ChatTokens, settings: Settings
) -> list[dict[str, list[int]]]:
    """`input_ids` and `labels` for each conversation that fits the context. The others are reported."""
    rows, too_long = [], []
    with progress_bar("tokenising", len(conversations), "row", delay=2) as bar:
        for conversation in conversations:
            _, question, *turns = conversation.messages
            ids = chat.prompt([{"role": "system", "content": settings.system_prompt}, question])
            labels = [IGNORED] * len(ids)
            for message in turns:
                written = message["role"] == "assistant"
                part = chat.turn(message) if written else chat.between_turns(message)
                ids += part
                labels += part if written else [IGNORED] * len(part)
            if len(ids) > settings.context_tokens:
                too_long.append(f"{conversation.origin} has {len(ids)}")
            else:
                rows.append({"input_ids": ids, "labels": labels})
            bar.update()
    if too_long:
        report = (
            f"{len(too_long)} of {len(conversations)} conversations are over {settings.context_tokens} "
            f"tokens (raise episode.response_tokens to keep them): {'; '.join(too_long[:_NAMED_ROWS])}"
        )
        if not rows:
            raise GrepSeekError(report)
        _log.warning("warning: left out, not cut: %s", report)
    return rows


def _parquet_rows(path: Path) -> Iterator[tuple[str, Any]]:
    for number, row in enumerate(read_parquet(path), 1):
        yield f"{path}, row {number}", row


def _json_rows(path: Path) -> Iterator[tuple[str, Any]]:
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            try:
                yield f"{path}, line {number}", json.loads(line)
            except (ValueError, RecursionError) as error:
                raise GrepSeekError(f"{path}, line {number}: this is not one JSON object") from error


def _conversation(row: Any, origin: str, path: Path) -> Conversation:
    given = row.get("messages") if isinstance(row, dict) else None
    if not isinstance(given, list):
        raise GrepSeekError(f"{origin}: there is no list of `messages`; `grepseek coldstart` makes such rows")
    messages = []
    for number, message in enumerate(given, 1):
        match message:
            case {"role": str(role), "content": str(content)}:
                # JSON may escape half of a surrogate pair, which no tokenizer takes.
                messages.append({"role": role, "content": content.encode(errors="replace").decode()})
            case _:
                raise GrepSeekError(f"{origin}: message {number} needs a `role` and text as its `content`")
    roles = [message["role"] for message in messages]
    if roles != ["system", "user", *["assistant", "tool"] * (len(roles) // 2 - 1), "assistant"]:
        raise GrepSeekError(
            f"{origin}: the roles must be system, user, then assistant and tool by turns, ending with "
            f"assistant, and are {', '.join(roles[:12]) or 'missing'}"
        )
    mode = row["mode"] if row.get("mode") in ("exact", "assisted") else None
    return Conversation(origin, messages, path, mode)
