"""maturin's build back end, with the program in `client/` added. maturin builds only one or the other."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

import maturin
from maturin import (  # noqa: F401  These hooks need no change.
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

_SCRIPTS = Path("client/target/wheel/scripts")
"""Within `data` in pyproject.toml. An installer puts these on the PATH."""

# Without this, maturin warns that it is not the back end.
os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"
_SCRIPTS.mkdir(parents=True, exist_ok=True)


def build_wheel(*arguments: Any, **options: Any) -> str:
    _build_client()
    return maturin.build_wheel(*arguments, **options)


def build_editable(*arguments: Any, **options: Any) -> str:
    _build_client()
    return maturin.build_editable(*arguments, **options)


def _build_client() -> None:
    root = Path("client/target/installed")
    install = ["cargo", "install", "--locked", "--force", "--quiet", "--path", "client", "--root", str(root)]
    subprocess.run(install, check=True)
    shutil.copy(root / "bin" / "grepseek", _SCRIPTS)
