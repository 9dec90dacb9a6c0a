"""In which order the terms are added: a tree, and the usual shapes of one.

Terms are numbered: the products from 0, then c, then the nodes. The last node is the sum.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

Node = tuple[int, ...]  # the terms that are added at once, ascending
JOINS = ("in-order", "halves", "neighbours")


def spans(numbers: list[int]) -> list[str]:
    """Such as 0..3, 5, 6."""
    runs = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    texts = ([str(number) for _, number in run] for _, run in runs)
    return [word for run in texts for word in ([f"{run[0]}..{run[-1]}"] if run[2:] else run)]


@dataclass(frozen=True)
class Tree:
    length: int
    nodes: tuple[Node, ...]

    def products(self, node: Node) -> list[int]:
        return [term for term in node if term < self.length]

    @property
    def block(self) -> int:
        return max(len(self.products(node)) for node in self.nodes)

    def leaves(self) -> list[int]:
        """Of every term, as a set of bits."""
        masks = [1 << leaf for leaf in range(self.length + 1)]
        for node in self.nodes:
            masks.append(sum(masks[term] for term in node))
        return masks

    def outline(self) -> frozenset[int]:
        """Equal for trees that differ only in nodes of one term."""
        return frozenset(self.leaves())

    def spelled(self) -> str:
        """Such as ((c+0..3)+4..7)."""
        texts = [*map(str, range(self.length)), "c"]
        lowest = [mask & -mask for mask in self.leaves()]
        for node in self.nodes:
            sums = sorted((term for term in node if term >= self.length), key=lowest.__getitem__)
            words = spans(self.products(node))
            texts.append(f"({'+'.join([*(texts[term] for term in sums), *words])})")
        return texts[-1]


class Builder:
    def __init__(self, length: int) -> None:
        self.length = length
        self.nodes: list[Node] = []

    def add(self, terms: Iterable[int]) -> int:
        self.nodes.append(tuple(sorted(terms)))
        return self.length + len(self.nodes)

    def tree(self) -> Tree:
        return Tree(self.length, tuple(self.nodes))

    def chain(self, blocks: Iterable[Sequence[int]], start: list[int]) -> int:
        for block in blocks:
            start = [self.add([*start, *block])]
        return start[0]

    def joined(self, sums: list[int], how: str, c: Sequence[int] = ()) -> int:
        """`how` is one of JOINS, or a tree of the sums' indices, which may hold c."""
        if how not in JOINS:
            return self.read(how, sums, c)
        if how == "in-order":
            return self.chain(([each] for each in sums[1:]), sums[:1])
        while len(sums) > 1:
            half = -(-len(sums) // 2)
            pairs = [sums[i::half] if how == "halves" else sums[2 * i :][:2] for i in range(half)]
            sums = [self.add(pair) if pair[1:] else pair[0] for pair in pairs]
        return sums[0]

    def read(self, text: str, terms: Sequence[int], c: Sequence[int]) -> int:
        """The reverse of `Tree.spelled`. The text's numbers stand for `terms`."""
        problem = ValueError(
            f"it must hold each of 0 to {len(terms) - 1}{' and c' * len(c)} once, in brackets, "
            "as in ((c+0..3)+4..7); is --length right?"
        )
        item = r"\(*(?:c|\d{1,5}(?:\.\.\d{1,5})?)\)*"
        if not re.fullmatch(rf"(?=\(){item}(?:\+{item})*", text):
            raise problem
        unused, open_nodes = {*terms, *c}, list[list[int]]([[]])
        for word in re.findall(r"[()c]|[\d.]+", text):
            if word == "(":
                open_nodes.append([])
            elif word == ")" and open_nodes[1:]:
                closed = self.add(open_nodes.pop())
                open_nodes[-1].append(closed)
            elif word == ")":
                raise problem
            else:
                ends = [] if word == "c" else list(map(int, word.split("..")))
                some = terms[ends[0] : ends[-1] + 1] if ends else c
                if not some or max(ends, default=0) >= len(terms) or not unused.issuperset(some):
                    raise problem
                unused.difference_update(some)
                open_nodes[-1] += some
        if unused or open_nodes != [[self.length + len(self.nodes)]]:
            raise problem
        return open_nodes[0][0]


@dataclass(frozen=True)
class Order:
    """Products are added `block` at a time, in one chain or in several that are then joined."""

    block: int = 1
    lanes: int = 0  # chains that take the blocks in turn
    chunk: int = 0  # or, a new chain after so many products
    join: str = "in-order"
    c: str = "first"  # it starts the first chain, or the joining; or it comes last
    order: str = ""  # "pairwise", "exact", or the whole tree, spelled

    def chains(self, length: int) -> list[list[range]]:
        def blocks(start: int, stop: int, step: int) -> list[range]:
            return [range(i, min(i + self.block, stop)) for i in range(start, stop, step)]

        if self.lanes:
            starts = range(0, min(self.lanes * self.block, length), self.block)
            return [blocks(start, length, self.lanes * self.block) for start in starts]
        size = self.block if self.order == "pairwise" else self.chunk or length
        return [blocks(i, min(i + size, length), self.block) for i in range(0, length, size)]

    def tree(self, length: int) -> Tree:
        builder, c = Builder(length), [length]
        if self.order == "exact":
            builder.add(range(length + 1))
        elif self.order not in ("", "pairwise"):
            builder.read(self.order, range(length), c)
        else:
            self._build(builder, c)
        return builder.tree()

    def _build(self, builder: Builder, c: list[int]) -> None:
        sums = []
        for i, chain in enumerate(self.chains(builder.length)):
            start = c if i == 0 and self.c == "first" else []
            is_bare = self.order == "pairwise" and len(chain[0]) == 1 and not start
            sums.append(chain[0][0] if is_bare else builder.chain(chain, start))
        if self.c == "in-join" and self.join in JOINS:
            sums[0] = builder.add([*c, sums[0]])
        how = "neighbours" if self.order == "pairwise" else self.join
        whole = builder.joined(sums, how, c if self.c == "in-join" else [])
        if self.c == "last":
            builder.add([*c, whole])
