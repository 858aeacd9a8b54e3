import pytest

from grepseek.base.errors import GrepSeekError
from grepseek.training.chat_tokens import ChatTokens
from tests.models.tiny import CHATML
from tests.training import tiny

NO_TOOL_ROLE = "{% for m in messages if m.role == 'tool' %}{{ raise_exception('no') }}{% endfor %}" + CHATML


@pytest.mark.parametrize("template", ["qwen", CHATML, NO_TOOL_ROLE])
def test_the_pieces_add_up_to_what_a_server_would_render(guesses, tiny_corpus, template):
    tokenizer = tiny.chat_tokenizer(guesses, tiny.qwen_template() if template == "qwen" else template)
    chat = ChatTokens(tokenizer)
    messages = tiny.play(tiny_corpus, "Où?", [tiny.search_for("Trap"), tiny.search_for("Peru")])
    ids = chat.prompt(messages[:2])
    for message in messages[2:]:
        ids += chat.turn(message) if message["role"] == "assistant" else chat.between_turns(message)

    if template == NO_TOOL_ROLE:
        for message in messages[3::2]:
            message |= {"role": "user", "content": f"<tool_response>\n{message['content']}\n</tool_response>"}
    assert tokenizer.decode(ids) == tokenizer.apply_chat_template(
        messages, tokenize=False, add_generation_prompt=True
    )


def test_a_turn_leaves_out_the_tag_that_the_prompt_opened(qwen_chat, guesses):
    ids = qwen_chat.turn(guesses[0][-1])
    assert qwen_chat.tokenizer.decode(ids) == "Seen.\n</think>\n\n<answer>\nParis\n</answer><|im_end|>"
    assert qwen_chat.text(ids) == "<think>\nSeen.\n</think>\n\n<answer>\nParis\n</answer>"


@pytest.mark.parametrize(
    ("template", "message"),
    [
        (None, "no chat template"),
        (CHATML.replace("m.content", "m.content.split('</think>')[-1]"), "drops or rewrites earlier turns"),
        (CHATML.replace("<|im_end|>", " over"), "does not end a turn with a special token"),
    ],
)
def test_a_template_that_cannot_be_trained_faithfully_is_refused(guesses, template, message):
    with pytest.raises(GrepSeekError, match=message):
        ChatTokens(tiny.chat_tokenizer(guesses, template))
