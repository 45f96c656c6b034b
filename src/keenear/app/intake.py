"""Which children of a roster are new, and which the app already has."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from keenear.app.names import sort_key
from keenear.app.records import Child
from keenear.app.refusal import RefusalError


@dataclass(frozen=True)
class Intake:
    """`dated` are known children with the birth month that they lacked."""

    new: list[Child] = field(default_factory=list)
    dated: list[Child] = field(default_factory=list)
    in_other_groups: list[Child] = field(default_factory=list)


def take_in(roster: Sequence[Child], known: Iterable[Child]) -> Intake:
    """Each known child stands for one row at most, the surest matches first."""
    free: dict[str, list[Child]] = defaultdict(list)
    for child in known:
        free[sort_key(child.name)].append(child)

    def claim(child: Child, *same: str) -> Child | None:
        namesakes = free[sort_key(child.name)]
        for other in namesakes:
            if all(getattr(other, fact) == getattr(child, fact) for fact in same):
                namesakes.remove(other)
                return other
        return None

    rest = [child for child in roster if not claim(child, "group_name", "born")]
    intake = Intake()
    for child in rest:
        if other := claim(replace(child, born=None), "group_name", "born"):
            intake.dated.append(replace(other, born=child.born))
        elif claim(child, "group_name"):
            # Either a corrected date or a new namesake, and a guess could mix two children.
            if child.born:
                raise RefusalError("roster_other_birth", name=child.name)
        # A first name alone is too common to tell a child by.
        elif child.born and " " in child.name and claim(child, "born"):
            intake.in_other_groups.append(child)
        else:
            intake.new.append(child)
    return intake
