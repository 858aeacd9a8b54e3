"""The sample commands, on real passages."""

from collections import Counter

import pytest

from tests.oracle import Engines, read_commands


@pytest.fixture(scope="module")
def engines(real_corpus, tmp_path_factory):
    return Engines(tmp_path_factory.mktemp("engines"), real_corpus)


@pytest.mark.parametrize(("name", "least_in_kernel"), [("agent", 1.0), ("mixed", 0.6), ("edge", 0.5)])
def test_every_command_equals_the_oracle(shared, engines, name, least_in_kernel):
    commands = read_commands(shared / "commands" / f"{name}.txt")
    routes = Counter(engines.check(command).route for command in commands)
    assert routes["kernel"] >= least_in_kernel * len(commands)


def test_each_natural_form_does_what_the_file_says(shared, engines):
    assisted, exact = (shared / "commands" / "natural.txt").read_text().split("# These stay exact")
    for command in (line for line in assisted.splitlines() if not line.startswith("#")):
        assert engines.check(command).route == "kernel", command
        shown = engines.sketched.run(command, assist=True)
        assert '\\"Éric Rohmer\\"\\n' in shown.stdout.decode(errors="replace"), command
        assert shown == engines.scanning.run(command, assist=True), command
    for command in exact.splitlines()[1:]:
        result = engines.check(command)
        assert result.route == "kernel" and result == engines.sketched.run(command, assist=True), command
