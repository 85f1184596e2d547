"""Keyframes and summaries of optical flow, with OpenCV."""

import logging
import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from clc_ros.core.incident import Note

_WIDTH = 160  # pixels, of a keyframe; flow is found at half of that
_CHANGE = 0.1  # Of the full range: the mean difference that makes a new keyframe.
_BETWEEN_KEYFRAMES = 5.0, 60.0  # s, at least and at most
_LAYOUTS = {  # The type of a value, and the values of a pixel that are blue, green and red.
    **dict.fromkeys(("mono8", "8UC1"), ("u1", 1, [0, 0, 0])),
    **dict.fromkeys(("bgr8", "8UC3"), ("u1", 3, [0, 1, 2])),
    **dict.fromkeys(("mono16", "16UC1"), ("u2", 1, [0, 0, 0])),
    **{f"bayer_{each}8": ("u1", 1, [0, 0, 0]) for each in ("rggb", "bggr", "gbrg", "grbg")},
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), ("u1", 2, [0, 0, 0])),
    **dict.fromkeys(("yuv422", "uyvy"), ("u1", 2, [1, 1, 1])),
    "rgb8": ("u1", 3, [2, 1, 0]),
    "rgba8": ("u1", 4, [2, 1, 0]),
    "bgra8": ("u1", 4, [0, 1, 2]),
    "32FC1": ("f4", 1, [0, 0, 0]),
}


@cache
def opencv() -> Any:
    """None if it is not installed."""
    try:
        import cv2
    except ImportError:
        text = "images get no keyframes or optical flow: pip install opencv-python-headless"
        logging.getLogger(__name__).warning(text)
        return None
    cv2.setNumThreads(1)
    return cv2


class Camera:
    """Looks at two frames in a row each period, since flow needs them close together."""

    def __init__(self, topic: str, period: float) -> None:
        self._topic, self._period = topic, period
        self._looked_at = self._keyframe_at = -math.inf
        self._first: Any = None  # Of the pair, in grey; and likewise:
        self._keyframe: Any = None

    def wants(self, t: float) -> bool:
        return (self._first is not None or self._is_due(t)) and opencv() is not None

    def look(self, t: float, image: Any) -> Iterator[Note]:
        cv2, first, before = opencv(), self._first, self._looked_at
        self._first = None
        starts_a_pair = self._is_due(t)
        self._looked_at = t if starts_a_pair else before
        if (picture := _thumbnail(image)) is None:
            return
        grey = cv2.cvtColor(cv2.pyrDown(picture), cv2.COLOR_BGR2GRAY)
        self._first = grey if starts_a_pair else None
        if first is not None and first.shape == grey.shape and t > before:
            yield Note(
                t, "feature", "flow", {"topic": self._topic, **_flow(first, grey, t - before)}
            )
        same_size = self._keyframe is not None and self._keyframe.shape == grey.shape
        changed = not same_size or cv2.absdiff(grey, self._keyframe).mean() > 255 * _CHANGE
        if t - self._keyframe_at >= _BETWEEN_KEYFRAMES[0 if changed else 1]:
            self._keyframe, self._keyframe_at = grey, t
            jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 60])[1].tobytes()
            yield Note(t, "feature", "keyframe", {"topic": self._topic}, picture=jpeg)

    def _is_due(self, t: float) -> bool:
        return t - self._looked_at >= self._period - 1e-6


def _thumbnail(image: Any) -> Any:
    """Blue, green and red; None for an image that cannot be read."""
    cv2, data = opencv(), np.frombuffer(image.data, np.uint8)
    if not hasattr(image, "encoding"):  # A CompressedImage.
        pixels = cv2.imdecode(data, cv2.IMREAD_REDUCED_COLOR_2) if len(data) else None
    else:
        pixels = _pixels(image, data)
    if pixels is None or min(pixels.shape[:2]) < 8:
        return None
    height = min(max(round(_WIDTH * pixels.shape[0] / pixels.shape[1]), 16), 2 * _WIDTH)
    return cv2.resize(pixels, (_WIDTH, height), interpolation=cv2.INTER_AREA)


def _pixels(image: Any, data: Any) -> Any:
    if image.encoding not in _LAYOUTS:
        return None
    code, values, colours = _LAYOUTS[image.encoding]
    number = np.dtype((">" if image.is_bigendian else "<") + code)
    pixel = values * number.itemsize
    if not (0 < image.width * pixel <= image.step and 0 < image.step * image.height <= len(data)):
        return None
    shape, strides = (image.height, image.width, values), (image.step, pixel, number.itemsize)
    stride = max(1, image.width // (2 * _WIDTH))
    pixels = np.ndarray(shape, number, data, 0, strides)[::stride, ::stride, colours]
    if code != "u1":  # Depth, as grey from near to far.
        pixels = np.nan_to_num(pixels.astype(float), posinf=0, neginf=0).clip(0)
        pixels = 255 * pixels / (pixels.max() or 1.0)
    return np.ascontiguousarray(pixels, np.uint8)


def _flow(first: Any, second: Any, seconds: float) -> dict[str, float]:
    """In widths of the image a second; `expansion` is in 1/s, and positive on an approach."""
    flow = opencv().calcOpticalFlowFarneback(first, second, None, 0.5, 2, 9, 2, 5, 1.1, 0)
    flow = flow[4:-4, 4:-4]
    down, right = (each - each.mean() for each in np.indices(flow.shape[:2]))
    spread = max((right**2 + down**2).sum(), 1.0)
    outward = (flow[..., 0] * right + flow[..., 1] * down).sum() / spread
    rate = flow.reshape(-1, 2) / (first.shape[1] * seconds)
    values = (*rate.mean(axis=0), np.hypot(*rate.T).mean(), outward / seconds) if len(rate) else ()
    return {
        name: round(float(x), 4)
        for name, x in zip(("right", "down", "speed", "expansion"), values, strict=False)
    }
