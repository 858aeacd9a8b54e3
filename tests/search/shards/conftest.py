from tests.serving.conftest import compiled_once, expected  # noqa: F401
