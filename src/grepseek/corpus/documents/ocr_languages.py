"""The languages in which scans are read."""

from contextlib import suppress

from grepseek.base import config_path


def ocr_languages() -> dict[str, int]:
    """The path and the size of each of Tesseract's models that the user has added to English."""
    models = {}
    with suppress(OSError):
        for file in sorted(config_path().absolute().parent.glob("*.traineddata")):
            models[str(file)] = file.stat().st_size
    return models
