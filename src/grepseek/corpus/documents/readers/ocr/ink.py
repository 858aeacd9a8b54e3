"""Where a picture has marks like print, and which way their lines run. It is far cheaper than OCR."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps

SMALL = 1000
"""The longer side, in pixels, of the copy that is looked at."""
_TILE = 24
_FEWEST_TILES = 6
_WIDEST_SKEW = 45
_MOST_POINTS = 30_000

Mask = NDArray[np.bool_]


def dark_on_white(grey: Image.Image) -> Image.Image:
    """Without the shadows of a photo or the tint of its paper."""
    coarse = grey.resize((64, 64), Image.Resampling.BOX)
    paper = coarse.filter(ImageFilter.MedianFilter(5)).resize(grey.size, Image.Resampling.BILINEAR)
    # Print is the rarer of a page's two shades, so it draws the mean towards itself.
    sample = (SMALL // 2, SMALL // 2)
    apart = np.asarray(grey.resize(sample, 0), np.float32) - np.asarray(paper.resize(sample, 0))
    if np.mean(apart**3) > 0 and np.median(np.asarray(coarse)) < 110:
        grey, coarse = ImageOps.invert(grey), ImageOps.invert(coarse)
    lightest = coarse.filter(ImageFilter.MaxFilter(3)).resize(grey.size, Image.Resampling.BILINEAR)
    shades = np.asarray(grey, np.uint16) * 255 // np.maximum(np.asarray(lightest), 64)
    return Image.fromarray(np.minimum(shades, 255).astype(np.uint8))


def print_in(grey: Image.Image) -> Mask:
    """Its strokes in a small copy, or, where the letters are large, in a smaller one."""
    small = ImageOps.contain(grey, (SMALL, SMALL), Image.Resampling.BOX)
    marks = _strokes(small)
    return marks if marks.any() else _strokes(small.reduce(3))


def _strokes(grey: Image.Image) -> Mask:
    """In those squares of it that have many on an even ground."""
    shades = np.asarray(grey, np.int16)
    rows, columns = (side // _TILE for side in shades.shape)
    tiles = shades[: rows * _TILE, : columns * _TILE].reshape(rows, _TILE, columns, _TILE).swapaxes(1, 2)
    ordered = np.sort(tiles.reshape(rows, columns, _TILE * _TILE))
    dark, low, middle, high, light = (
        ordered[..., int(at * _TILE * _TILE)] for at in (0.02, 0.15, 0.5, 0.85, 0.98)
    )
    contrast = light - dark
    ground = np.where(high - middle < middle - low, high, low)
    away = np.abs(tiles - ground[..., None, None])
    ink = away > contrast[..., None, None] // 2
    is_even = (away * 8 <= contrast[..., None, None]).mean(axis=(2, 3)) > 0.45
    edges = np.minimum(*(np.count_nonzero(np.diff(ink, axis=axis), axis=(2, 3)) for axis in (2, 3)))
    is_print = (contrast > 40) & is_even & (edges >= _TILE)
    # A word is longer than a square, unlike a twig against the sky.
    beside = np.pad(is_print, 1)
    is_print &= (beside[1:-1, :-2] & beside[1:-1, 2:]) | (beside[:-2, 1:-1] & beside[2:, 1:-1])
    if np.count_nonzero(is_print) < _FEWEST_TILES:
        is_print[:] = False
    marks: Mask = (ink & is_print[..., None, None]).swapaxes(1, 2).reshape(rows * _TILE, columns * _TILE)
    return marks


def angle_of_lines(marks: Mask) -> float:
    """By how many degrees to turn the picture anticlockwise, so that its lines are level or upside down."""
    down, across = (each[:: 1 + len(each) // _MOST_POINTS].astype(np.float32) for each in np.nonzero(marks))
    # On the grid of the pixels, the two level angles would always look the sharpest.
    down, across = np.random.default_rng(0).random((2, len(down)), np.float32) + np.stack([down, across])

    def sharpness(degrees: float) -> float:
        heights = down * np.cos(np.radians(degrees)) - across * np.sin(np.radians(degrees))
        counts = np.bincount(((heights - heights.min()) / 1.5).astype(np.intp))
        return float(np.square(counts[2:] - counts[:-2]).sum())

    rough = max(range(-_WIDEST_SKEW, 180 - _WIDEST_SKEW), key=sharpness)
    return max((rough + step / 10 for step in sorted(range(-9, 10), key=abs)), key=sharpness)
