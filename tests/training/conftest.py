import pytest

from grepseek.search.file.corpus import Corpus
from grepseek.training.data.sft_data import Conversation
from tests.training import tiny


@pytest.fixture(scope="session")
def tiny_corpus(tmp_path_factory):
    with Corpus(tiny.write_corpus(tmp_path_factory.mktemp("tiny") / "corpus.jsonl")) as corpus:
        yield corpus


@pytest.fixture(scope="session")
def guesses(tiny_corpus):
    return tiny.guessing_conversations(tiny_corpus.path)


@pytest.fixture(scope="session")
def conversations(guesses, tmp_path_factory):
    path = tmp_path_factory.mktemp("rows") / "sft.jsonl"
    return [Conversation(f"row {number}", messages, path) for number, messages in enumerate(guesses, 1)]


@pytest.fixture(scope="session")
def random_qwen(tmp_path_factory, guesses):
    return tiny.save_random_qwen(tmp_path_factory.mktemp("qwen"), guesses)


@pytest.fixture(scope="session")
def qwen_chat(guesses):
    from grepseek.training.chat_tokens import ChatTokens

    return ChatTokens(tiny.chat_tokenizer(guesses, tiny.qwen_template()))


@pytest.fixture(scope="session")
def sft_run(tmp_path_factory, random_qwen, conversations):
    """The folder of a real SFT run, whose model searches for either country, whichever is asked about."""
    from grepseek.training.trl.sft import run_sft

    folder = tmp_path_factory.mktemp("sft")
    recipe = tiny.recipe(
        sft={"steps": 40, "learning_rate": 2e-2, "schedule": "cosine", "checkpoint_every": 40}
    )
    run_sft(tiny.plan(recipe, random_qwen, folder, "sft"), conversations, resume=False)
    return folder
