import io

import pyarrow
import pyarrow.parquet
import pytest

from grepseek import GrepSeekError
from grepseek.models import released

PROMPT = "A stand-in prompt.\r\nÉvery byte counts. \n"


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    monkeypatch.setenv("GREPSEEK_CACHE", str(tmp_path / "cache"))


def parquet(role="system"):
    rows = [{"id": "1", "messages": [{"role": role, "content": PROMPT}, {"role": "user", "content": "?"}]}]
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file)
    return file.getvalue()


def test_names():
    assert all(map(released.is_released, ["grepseek", released.CHECKPOINT, released.SFT_CHECKPOINT.lower()]))
    assert not any(map(released.is_released, ["Qwen/Qwen3.5-9B", "runs/grepseek", "grepseek-small"]))


def test_the_prompt_is_fetched_once_and_another_hash_is_a_warning(hub, caplog):
    hub.add(released.SFT_DATA, "train.parquet", parquet())
    assert released.released_system_prompt() == PROMPT
    hub.requests.clear()
    caplog.clear()
    assert released.released_system_prompt() == PROMPT
    assert hub.requests == []
    assert f"not {released.PROMPT_SHA256}" in caplog.text


@pytest.mark.parametrize(
    "content", [None, b"not Parquet", parquet("user")], ids=["absent", "broken", "other"]
)
def test_no_prompt_is_an_error_that_names_the_flag(hub, content):
    hub.add(released.SFT_DATA, "train.parquet", content)
    with pytest.raises(GrepSeekError, match="system prompt with `system_prompt`"):
        released.released_system_prompt()
