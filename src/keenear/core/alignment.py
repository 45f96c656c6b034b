"""Levenshtein alignment with costs of the caller's choosing."""

from collections.abc import Callable, Sequence
from typing import TypeVar

Reference = TypeVar("Reference")
Heard = TypeVar("Heard")
Pair = tuple[int | None, int | None]


def align(
    reference: Sequence[Reference],
    heard: Sequence[Heard],
    substitution: Callable[[Reference, Heard], float],
    deletion: Callable[[Reference], float],
) -> list[Pair]:
    """The cheapest pairs of indices, with None opposite a deletion or insertion, which costs 1."""
    costs = [[float(column) for column in range(len(heard) + 1)]]
    moves = [[(0, 1)] * (len(heard) + 1)]
    for item in reference:
        above, drop = costs[-1], deletion(item)
        row, row_moves = [above[0] + drop], [(1, 0)]
        for column, other in enumerate(heard):
            cost, move = min(
                (above[column] + substitution(item, other), (1, 1)),
                (above[column + 1] + drop, (1, 0)),
                (row[-1] + 1, (0, 1)),
            )
            row.append(cost)
            row_moves.append(move)
        costs.append(row)
        moves.append(row_moves)
    pairs: list[Pair] = []
    at_reference, at_heard = len(reference), len(heard)
    while at_reference or at_heard:
        up, left = moves[at_reference][at_heard]
        at_reference, at_heard = at_reference - up, at_heard - left
        pairs.append((at_reference if up else None, at_heard if left else None))
    return pairs[::-1]
