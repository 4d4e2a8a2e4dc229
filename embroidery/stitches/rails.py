"""The two sides of a satin stroke, and which point of one faces which of the other."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from ...support.libraries import ndimage
from ..shapes import Points, shapely, to_pairs, to_points
from .paths import along, distances, unit

_STEP_MM = 0.1
_PIVOT = 0.75  # a rail that falls behind at this rate stands still, as at a corner and beside a branch
_MITRED_TURN, _MITRED_MM = np.radians(62), 2.2
_MITRE_REACH = 0.9  # of the way to the outer corner; the short stitches beyond turn round it
_SEAM_MM = 0.15  # each side runs this far over a mitre
_LEAST_CUT_MM = 0.7


@dataclass(frozen=True)
class Rails:
    left: Points
    right: Points
    marks: NDArray
    """Pairs of distances along the two that face each other. The first is at their starts, the last at their ends."""

    @classmethod
    def of(cls, left: Points, right: Points, facing: NDArray) -> "Rails":
        """`facing` holds pairs of indices."""
        return cls(left, right, np.stack([distances(left)[facing[:, 0]], distances(right)[facing[:, 1]]], axis=1))

    @cached_property
    def width(self) -> float:
        return float(np.median(np.abs(along(self.left, self.marks[:, 0]) - along(self.right, self.marks[:, 1]))))

    def reversed(self) -> "Rails":
        return Rails(self.right[::-1], self.left[::-1], (self.marks[-1] - self.marks)[::-1, ::-1])

    def continued(self, left: Points, right: Points) -> "Rails":
        """By further points, which face each other."""
        facing = np.arange(-len(left), 0)[:, None].repeat(2, axis=1)
        longer = Rails.of(np.append(self.left, left), np.append(self.right, right), facing)
        return Rails(longer.left, longer.right, np.vstack([self.marks, longer.marks]))

    def squared_off(self, cap: Points) -> "Rails | None":
        """Ending on the two corners of a straight cut, if there is one. `cap` is the outline from one end to the other.

        The stitches then turn to lie along the cut, and do not dwindle into its sharper corner.
        """
        near = self.marks[self.marks.mean(axis=1) >= self.marks[-1].mean() - 1.5 * self.width]
        width = np.abs(along(self.left, near[:, 0]) - along(self.right, near[:, 1])).max()
        outline = np.concatenate([self.left, cap, self.right[::-1]])
        covered, tip = distances(outline), self.marks[-1, 0] + distances(cap)[-1] / 2
        reach = distances(cap)[-1] / 2 + 2 * width
        start, stop = max(tip - reach, 0), min(tip + reach, covered[-1])
        part = along(outline, np.concatenate([[start], covered[(covered > start) & (covered < stop)], [stop]]))
        if width < _LEAST_CUT_MM or (cut := _cut(part, width)) is None:
            return None
        first, second = start + distances(part)[cut]
        ends = np.array([first, covered[-1] - second])
        skew = np.ptp(ends - self.marks[(self.marks < ends).all(axis=1).sum() - 1])
        kept = (self.marks < ends - max(0.5 * width, skew)).all(axis=1)
        kept[0] = True
        left = np.append(outline[covered < first], along(outline, first))
        right = np.append(outline[covered > second][::-1], along(outline, second))
        return Rails(left, right, np.vstack([self.marks[kept], ends]))

    def rungs(self) -> tuple[Points, Points]:
        """Closely spaced. They turn gradually round a bend, pass a branch unmoved, and meet in a mitre at a corner."""
        width, progress = self.width, self.marks.mean(axis=1)
        grid = np.linspace(0, progress[-1], int(progress[-1] / _STEP_MM) + 2)
        lead = np.interp(grid, progress, (self.marks[:, 0] - self.marks[:, 1]) / 2)
        rate = np.gradient(_smoothed(lead, max(0.08 * width / _STEP_MM, 1.5))) / _STEP_MM
        left, right = along(self.left, grid + lead), along(self.right, grid - lead)
        span, mitred, mitres = 2 * int(0.15 * width / _STEP_MM) + 3, np.zeros(len(grid), bool), []
        for at in _stretches(_closed(rate > _PIVOT, span)) + _stretches(_closed(rate < -_PIVOT, span)):
            if mitre := _mitre(left[at], right[at]):
                mitres.append((at, mitre))
                mitred[at.start + 1 : at.stop - 1] = True
        for at in _stretches(_closed(np.abs(rate) > _PIVOT, span) & ~mitred):
            lead[at] = np.linspace(lead[at.start], lead[at.stop - 1], at.stop - at.start)
        for at in _stretches(~mitred):
            lead[at] = _smoothed(lead[at], max(0.5 * width, 0.4) / _STEP_MM)
        left, right = along(self.left, grid + lead), along(self.right, grid - lead)
        for at, mitre in mitres:
            left[at], right[at] = mitre
        return left, right


def _cut(outline: Points, width: float) -> NDArray | None:
    """The indices of two corners, about a stroke apart, at which the outline turns right round."""
    corners = to_points(shapely.simplify(shapely.linestrings(to_pairs(outline)), 0.05 + 0.04 * width))
    sides = np.diff(corners)
    long = np.flatnonzero(np.abs(sides) > 0.25 * width)  # the others only round a corner off
    turns = np.abs(np.angle(sides[long[1:]] / sides[long[:-1]], deg=True))
    is_convex = np.angle(sides[long[1:]] / sides[long[:-1]]) * np.angle(sides[1:] / sides[:-1]).sum() > 0
    merits = [
        (min(before, after), side)
        for side, (before, after) in zip(long[1:-1], pairwise(turns * is_convex), strict=False)
        if 0.7 * width < abs(sides[side]) < 1.7 * width and 145 < before + after < 200
    ]
    if not merits or max(merits)[0] < 38:
        return None
    side = max(merits)[1]
    return np.abs(outline - corners[side : side + 2, None]).argmin(axis=1)


def _closed(marked: NDArray, span: int) -> NDArray:
    return ndimage.minimum_filter1d(ndimage.maximum_filter1d(marked, span + 2), span)


def _stretches(marked: NDArray) -> list[slice]:
    return [slice(*ends) for ends in np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)]


def _mitre(left: Points, right: Points) -> tuple[Points, Points] | None:
    """For a sharp turn, rungs that keep their direction and shorten along the line from inner corner to outer."""
    if (rungs := np.abs(right - left)).max() < _MITRED_MM or len(left) < 4:
        return None
    inner, outer = distances(left)[-1], distances(right)[-1]
    if inner > outer:
        mitre = _mitre(right, left)
        return mitre and mitre[::-1]
    before, after = unit((right - left)[[0, -1]])
    is_bent = outer > 1.08 * abs(right[-1] - right[0])  # where a branch leaves a straight stroke, it is not
    if not is_bent or abs(np.angle(after / before)) < _MITRED_TURN or inner > 0.8 * rungs[[0, -1]].max():
        return None
    turned = (right - left.mean()) / (1j * unit(right[-1] - right[0]))
    corner = int((np.abs(turned.real) - 0.3 * np.abs(turned.imag))[1:-1].argmax()) + 1
    tip = left.mean() + _MITRE_REACH * (right[corner] - left.mean())
    up, down = _facing(right[:corner], before, left[0], tip), _facing(right[corner:][::-1], after, left[-1], tip)
    return np.append(up, down[::-1]), right


def _facing(points: Points, direction: complex, start: complex, end: complex) -> Points:
    """Where lines through the points, in a direction, cross the way from `start` to `end`."""
    shares = ((points - start) / direction).imag / (((end - start) / direction).imag or 1)
    shares = np.maximum.accumulate(shares.clip(0, 1))
    return start + shares * (end - start) - _SEAM_MM * direction * np.minimum(4 * shares, 1) * (shares < 0.8)


def _smoothed(values: NDArray, sigma: float) -> NDArray:
    """With its two ends unmoved."""
    margin = int(4 * sigma) + 1
    return ndimage.gaussian_filter1d(np.pad(values, margin, "reflect", reflect_type="odd"), sigma)[margin:-margin]
