"""What all of a step's records share: the ops that have followed each other, and their programs."""

import collections
import hashlib
from collections.abc import Sequence, Set
from typing import Any

from .numbers import Family, Numbers
from .record import Node, Record

# Each new length adds a branch, and a node takes some 2 KB.
_MOST_NODES, _LEAST_BRANCHES, _MOST_FAMILIES = 50_000, 10, 1024


class Tree:
    def __init__(self) -> None:
        self.root = Node()
        self._size = self._longest = 0
        # These outlive the nodes, so that no length is lowered twice.
        self._families: collections.OrderedDict[bytes, Family] = collections.OrderedDict()
        # For each sequence of ops, whatever its shapes, so that one padded program serves them all.
        self._numbers: dict[int, Numbers] = {}

    def prune(self) -> None:
        """Call it between records."""
        if self._size > max(_MOST_NODES, _LEAST_BRANCHES * self._longest):
            nodes, self.root, self._size = [self.root], Node(), 0
            # A shortcut holds a few nodes, which must not hold the rest.
            for node in nodes:
                nodes += node.children.values()
                node.children, node.cache = {}, {}

    def family_for(
        self, record: Record, request: Any, rates: Sequence[int], own: Set[int]
    ) -> Family:
        """`own` has the slots of the numbers that differ between processes."""
        key = record.key_for(request)
        if key not in record.node.cache:
            self._size += len(record.nodes)
            self._longest = max(self._longest, len(record.nodes))
            keys = [node.key for node in record.nodes]
            digest = hashlib.sha256(repr((key, keys)).encode()).digest()
            family = self._families.pop(digest, None) or self._make_family(record, rates)
            record.node.cache[key] = self._families[digest] = family
            if len(self._families) > _MOST_FAMILIES:
                self._families.popitem(last=False)
        found: Family = record.node.cache[key]
        found.shared.note(record.numbers, own)
        return found

    def _make_family(self, record: Record, rates: Sequence[int]) -> Family:
        ops = hash((*(id(node.op) for node in record.nodes), *map(type, record.numbers)))
        if ops not in self._numbers:
            self._numbers[ops] = Numbers(record.numbers, rates, record.changing)
        return Family(self._numbers[ops])
