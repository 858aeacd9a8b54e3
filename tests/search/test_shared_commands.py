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
