"""Which thread sews each of a design's colours."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from ..machine.threads import POOR_MATCH, Match, Thread, colour_gaps, match_threads, to_hex
from .edits import Edit, meant
from .labels import BARE
from .merging import merge_colours

_VISIBLE_CHANGE = 7.0  # in CIEDE2000
_WORTH_A_WORD = 1e-3  # of what is sewn


@dataclass(frozen=True)
class Spools:
    colours: NDArray
    shares: NDArray
    """Of the sewn area, for each of the `colours`."""
    owners: NDArray
    """For each of them, the index of the match that stands for it."""
    matches: list[Match]
    edits: list[Edit]

    @property
    def turns(self) -> list[tuple[Thread, Edit]]:
        """Colours with the same thread and edit are sewn together."""
        return list(dict.fromkeys(self._wanted))

    @property
    def numbers(self) -> list[int]:
        """The turn of each colour."""
        return [BARE if owner < 0 else self.turns.index(self._wanted[owner]) for owner in self.owners]

    @property
    def tones(self) -> NDArray:
        """The main colour of each turn."""
        return np.array([self.matches[self._wanted.index(turn)].rgb for turn in self.turns])

    @property
    def _wanted(self) -> list[tuple[Thread, Edit]]:
        return [(match.thread, replace(edit, thread="")) for match, edit in zip(self.matches, self.edits, strict=True)]

    def would_hide(self, backdrop: NDArray) -> bool:
        """Whether an emblem in the backdrop's colour would vanish, since the threads are too few to give it its own."""
        gaps = colour_gaps([backdrop], self.colours[:, :3])[0]
        emblem, threads = gaps.argmin(), {match.thread for match in self.matches}
        if gaps[emblem] > _VISIBLE_CHANGE or self.shares[emblem] < _WORTH_A_WORD:
            return False
        own = self.matches[self.owners[emblem]]
        return not self.edits[self.owners[emblem]].thread and bool(
            len(threads) == 1 or colour_gaps([backdrop], [own.thread.rgb])[0, 0] >= POOR_MATCH
        )

    def changes(self) -> list[str]:
        """The colours that lose their difference."""
        sewn = np.flatnonzero(self.shares > _WORTH_A_WORD)
        words = []
        for thread in dict.fromkeys(match.thread for match in self.matches):
            own = self.colours[[index for index in sewn if self.matches[self.owners[index]].thread == thread], :3]
            if len(own) > 1 and colour_gaps(own, own).max() > _VISIBLE_CHANGE:
                *others, last = map(to_hex, own.tolist())
                words.append(f"{', '.join(others)} and {last} share {thread.label}.")
        return words


def choose_spools(
    colours: NDArray, areas: NDArray, chart: Sequence[Thread], most: int, typed: Sequence[tuple[str, Edit]]
) -> Spools:
    present, shares = np.flatnonzero(areas), areas / areas.sum()
    majors = present[merge_colours(colours[present], areas[present], most)]
    totals = np.bincount(majors, shares[present], len(colours))
    kept = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)].tolist()
    owners = np.full(len(colours), -1)
    owners[present] = [kept.index(major) for major in majors]
    edits = [Edit()] * len(kept)
    for word, edit in typed:
        owner = owners[present[meant(word, colours[present, :3], "edits")]]
        given = {item.name: value for item in fields(edit) if (value := getattr(edit, item.name)) != item.default}
        edits[owner] = replace(edits[owner], **given)
    matches = match_threads(colours[kept, :3], totals[kept], chart, [edit.spool(chart) for edit in edits])
    return Spools(colours, shares, owners, matches, edits)
