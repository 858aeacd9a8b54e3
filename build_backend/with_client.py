"""maturin's build back end, with the program in `client/` added. maturin builds only one or the other."""

import os
from typing import Any

import maturin
from client_program import SCRIPTS, build_client
from maturin import (  # noqa: F401  These hooks need no change.
    build_sdist,
    get_requires_for_build_editable,
    get_requires_for_build_sdist,
    get_requires_for_build_wheel,
    prepare_metadata_for_build_editable,
    prepare_metadata_for_build_wheel,
)

# Without this, maturin warns that it is not the back end.
os.environ["MATURIN_NO_MISSING_BUILD_BACKEND_WARNING"] = "1"
SCRIPTS.mkdir(parents=True, exist_ok=True)


def build_wheel(*arguments: Any, **options: Any) -> str:
    build_client()
    return str(maturin.build_wheel(*arguments, **options))


def build_editable(*arguments: Any, **options: Any) -> str:
    build_client()
    return str(maturin.build_editable(*arguments, **options))
