import pytest

from grepseek.agent.view.steps import steps_of
from tests.scripted import call


@pytest.mark.parametrize(
    ("command", "terms"),
    [
        (
            'rg -F -m 20 "a.b (c)" corpus.jsonl | rg -v no | grep -ie x1 -e y2 | head -n 10',
            ["a.b (c)", "x1", "y2"],
        ),
        (r"rg '\bborn (in|on) \d{4}.*St\. Paul' corpus.jsonl", ["born", "in", "on", "St. Paul"]),
        (r"""rg -F '\"Caf\u00e9\"' corpus.jsonl""", ["Café"]),
        ("rg 'never closed", []),
    ],
)
def test_what_is_highlighted(command, terms):
    messages = [{"role": "assistant", "content": call(command)}, {"role": "tool", "content": "not JSON"}]
    [step] = steps_of({"messages": messages})["steps"]
    assert (step["terms"], step["passages"]) == (terms, [[None, "", "not JSON"]])
