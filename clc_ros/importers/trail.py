"""Collects a motion of any length in bounded memory."""

import math
from array import array
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from clc_ros.core.episode import Track
from clc_ros.core.schema import Array
from clc_ros.importers.log import QUATERNION, Log

MOST_VALUES = 1_000_000
MOST_PIECES = 5000
FARTHEST = 1e8  # m or rad


@dataclass
class Piece:
    """Rows of a time and values. Every `stride`th is kept, and the last."""

    kept: "array[float]"
    last: Sequence[float]
    count: int = 0
    length: float = 0.0


class Trail:
    """A piece is one demonstration, or one stretch of a log without a break."""

    def __init__(self, names: tuple[str, ...]) -> None:
        self.names = names
        self.pieces: dict[Hashable, Piece] = {}
        self.stride = 1
        self.moving = len(names) - 4 * (names[-4:] == QUATERNION)  # The columns that have length.
        self.left_out = 0  # Rows of pieces beyond the limit.
        self._width = 1 + len(names)
        self._room = max(MOST_VALUES // self._width, 2 * MOST_PIECES)
        self._rows = 0

    def add(self, key: Hashable, row: Sequence[float]) -> None:
        if (piece := self.pieces.get(key)) is None:
            if len(self.pieces) == MOST_PIECES:
                self.left_out += 1
                return
            piece = self.pieces[key] = Piece(array("d"), row)
        piece.length += math.dist(row[1 : 1 + self.moving], piece.last[1 : 1 + self.moving])
        piece.last = row
        if piece.count % self.stride == 0:
            piece.kept.extend(row)
            self._rows += 1
        piece.count += 1
        if self._rows > self._room:
            self._thin()

    def rows(self, piece: Piece) -> Array:
        rows = np.array(piece.kept).reshape(-1, self._width)
        return np.vstack([rows, piece.last]) if (piece.count - 1) % self.stride else rows

    def finish(self, log: Log, tracks: list[Track] | None = None) -> None:
        """Gives the log its tracks: by default the pieces, whose times must then rise."""
        if tracks is None:
            pieces = map(self.rows, self.pieces.values())
            tracks = [Track(rows[:, 0], rows[:, 1:]) for rows in pieces]
            log.length = sum(piece.length for piece in self.pieces.values())
        log.names = self.names
        log.tracks = [each for each in tracks if np.diff(each.positions, axis=0).any()]
        if tracks and not log.tracks:
            log.warnings.append("holds no motion: the position never changes")
        if self.moving < len(self.names):
            self._orient(log)
        if self.stride > 1:
            log.warnings.append(f"one sample in {self.stride} was kept; the length counts all")
        if self.left_out:
            log.lacks(f"{self.left_out} samples after the first {MOST_PIECES} breaks were left out")

    def _thin(self) -> None:
        self.stride *= 2
        for piece in self.pieces.values():
            piece.kept = array("d", np.array(piece.kept).reshape(-1, self._width)[::2].tobytes())
        self._rows = sum(len(piece.kept) for piece in self.pieces.values()) // self._width

    def _orient(self, log: Log) -> None:
        """q and -q are one rotation. A change of sign must not look like a spin."""
        quaternions = [each.positions[:, -4:] for each in log.tracks]
        if all((abs(np.linalg.norm(q.clip(-2, 2), axis=1) - 1) < 0.1).all() for q in quaternions):
            for q in quaternions:
                flips = np.cumsum(np.einsum("ij,ij->i", q[1:], q[:-1]) < 0) % 2 == 1
                q[1:][flips] *= -1
                q /= np.linalg.norm(q, axis=1, keepdims=True)
        else:
            log.names = self.names[:-4]
            log.tracks = [Track(each.times, each.positions[:, :-4]) for each in log.tracks]
            log.warnings.append("the orientation was left out: not all are unit quaternions")
