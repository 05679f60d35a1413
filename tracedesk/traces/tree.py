"""The shape of a trace, from spans that may be orphans or even each other's ancestors."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Generic, Protocol, TypeVar


class Node(Protocol):
    id: str
    parent_id: str | None
    start_time: datetime


N = TypeVar("N", bound=Node)


class Tree(Generic[N]):
    """`nodes` is in depth-first order, earliest sibling first. A true root comes before any orphan."""

    def __init__(self, nodes: Iterable[N]) -> None:
        by_time = sorted(nodes, key=lambda node: (node.parent_id is not None, node.start_time, node.id))
        ids = {node.id for node in by_time}
        children: dict[str | None, list[N]] = defaultdict(list)
        for node in by_time:
            children[node.parent_id if node.parent_id in ids else None].append(node)
        self.nodes: list[N] = []
        self.depth: dict[str, int] = {}
        # Whatever the roots do not reach is in a cycle, which is cut at its earliest span.
        for top in children[None] + by_time:
            stack = [(top, 0)]
            while stack:
                node, depth = stack.pop()
                if node.id not in self.depth:
                    self.nodes.append(node)
                    self.depth[node.id] = depth
                    stack += [(child, depth + 1) for child in reversed(children.get(node.id, ()))]

    def deepest(self, reports: Callable[[N], bool]) -> list[N]:
        """Those that report something, and have no descendant that does: a parent only repeats or sums it."""
        covered: set[str | None] = set()
        found = []
        for node in reversed(self.nodes):
            if node.id not in covered:
                if not reports(node):
                    continue
                found.append(node)
            if self.depth[node.id]:
                covered.add(node.parent_id)
        return found

    def lineage(self, members: list[N]) -> set[str | None]:
        """The ids of these nodes, and of all that are above or below one."""
        above: set[str | None] = {node.id for node in members}
        below = set(above)
        for node in self.nodes if members else ():
            if self.depth[node.id] and node.parent_id in below:
                below.add(node.id)
        for node in reversed(self.nodes) if members else ():
            if self.depth[node.id] and node.id in above:
                above.add(node.parent_id)
        return above | below
