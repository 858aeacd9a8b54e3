"""Builds the program in `client/` and puts it where maturin takes it from. Run it before `maturin build`."""

import shutil
import subprocess
from pathlib import Path

SCRIPTS = Path("client/target/wheel/scripts")
"""Within `data` in pyproject.toml. An installer puts these on the PATH."""


def build_client() -> None:
    root = Path("client/target/installed")
    install = ["cargo", "install", "--locked", "--force", "--quiet", "--path", "client", "--root", str(root)]
    subprocess.run(install, check=True)
    SCRIPTS.mkdir(parents=True, exist_ok=True)
    shutil.copy(root / "bin" / "grepseek", SCRIPTS)


if __name__ == "__main__":
    build_client()
