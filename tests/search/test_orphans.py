import os
import signal
import sys

import psutil
import pytest

from tests.folders import write_folder
from tests.serving.server import wait_until


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("options", [[], ["--raw"]])
def test_no_program_or_temporary_folder_outlives_grepseek(tmp_path, stop, options):
    notes, temporary = write_folder(tmp_path / "notes", {"a.md": "text"}), write_folder(tmp_path / "tmp", {})
    command = [sys.executable, "-m", "grepseek", "search", "awk 'BEGIN { while (1) x++ }'", "--corpus", notes]
    with psutil.Popen([*command, *options], env=os.environ | {"TMPDIR": str(temporary)}) as parent:
        wait_until(lambda: any("awk" in child.name() for child in parent.children()))
        children = parent.children()
        assert list(temporary.iterdir())
        parent.send_signal(stop)

    def is_gone(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(is_gone, children)))
    assert not list(temporary.iterdir())
