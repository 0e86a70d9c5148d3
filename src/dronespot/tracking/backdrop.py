"""Whether what a box holds was there a moment ago, with the camera's own motion removed."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from dronespot.core import boxes
from dronespot.core.arrays import Boxes, Floats
from dronespot.media.resample import Pyramid
from dronespot.tracking.camera_motion import STILL, Motion

FIXED, UNSURE, MOVED = 0.33, 0.4, 0.5
"""Changes: under the first a thing was there before, and over the last it was not."""

_INTERVAL, _KEPT = 0.25, 3  # seconds between snapshots, and how many there are
_CORE, _RIM = 0.7, 8.0  # a patch is this share of its box, and these pixels more
_SIDE, _REACH = 12, 2  # samples across a patch, and by how many its past may be off
_NOISE = 2.0  # grey levels


class _Snapshot(NamedTuple):
    time: float
    picture: Image.Image
    since: Motion


class Backdrop:
    """Each patch is aligned with its past by itself, which forgives some drift and parallax."""

    def __init__(self) -> None:
        self._snapshots: list[_Snapshot] = []

    def follow_camera(self, camera: Motion) -> None:
        self._snapshots = [s._replace(since=s.since.then(camera)) for s in self._snapshots]

    def show(self, frame: Pyramid, time: float) -> None:
        """Makes this the frame that `changes` speaks of."""
        self._present = Image.fromarray(frame.grey(0).copy())
        past = [s for s in self._snapshots if s.time < time and s.picture.size == frame.size]
        if not past or time - past[-1].time >= _INTERVAL:
            past.append(_Snapshot(time, self._present, STILL))
        self._snapshots = past[-_KEPT:]

    def changes(self, corners: Boxes) -> Floats:
        """Near 0 for what was there, near 1 for what was not, and `UNSURE` where nothing shows."""
        _, past, since = self._snapshots[0]
        now = boxes.from_centres(boxes.centres(corners), _CORE * boxes.sizes(corners) + _RIM)
        before = boxes.scaled(since.inverse().boxes(now), 1 + 2 * _REACH / _SIDE)
        both = np.stack([now, before])
        seen = (both == boxes.clip(both, *past.size)).all(axis=(0, 2))
        changes = np.full(len(corners), UNSURE)
        if seen.any() and past is not self._present:
            changes[seen] = _change(
                _patches(self._present, now[seen], _SIDE),
                _patches(past, before[seen], _SIDE + 2 * _REACH),
            )
        return changes


def _patches(picture: Image.Image, windows: Boxes, side: int) -> Floats:
    bilinear = Image.Resampling.BILINEAR
    return np.array([picture.resize((side, side), bilinear, w) for w in windows.tolist()], "f")


def _change(now: Floats, before: Floats) -> Floats:
    """What no small shift of the past explains, as a share of each patch's contrast."""
    count = len(now)
    now = now - now.mean(axis=(1, 2), keepdims=True)
    shifted = sliding_window_view(before, (_SIDE, _SIDE), (1, 2)).reshape(count, -1, _SIDE, _SIDE)
    misfits = now[:, None] - shifted
    misfit = misfits[np.arange(count), misfits.var(axis=(2, 3)).argmin(axis=1)]
    misfit -= misfit.mean(axis=(1, 2), keepdims=True)

    # The rest of the shift, under one sample, by least squares (Lucas and Kanade, 1981).
    slopes = np.stack(np.gradient(now - misfit / 2, axis=(1, 2)), -1).reshape(count, -1, 2)
    misfit, across = misfit.reshape(count, -1, 1), slopes.swapaxes(1, 2)
    step = np.linalg.solve(across @ slopes + np.eye(2), across @ misfit).clip(-0.7, 0.7)
    left = (misfit - slopes @ step).var(axis=(1, 2))
    contrast = now.var(axis=(1, 2)) + _NOISE**2
    return np.asarray(np.sqrt((left + (UNSURE * _NOISE) ** 2) / contrast))
