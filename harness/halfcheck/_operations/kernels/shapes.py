"""The shapes at which a kernel is tried. They are few, since a JIT compiles each one anew."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from halfcheck._core.claim_values import size_rules
from halfcheck._core.inputs import Depth
from halfcheck._errors import HalfcheckError
from halfcheck._operations.kernels.formula import ONE, Kernel

Sizes = tuple[int, ...]  # They are in the order of the kernel's `sizes`.
MOST_SHAPES = 32
_USUAL_VALUES, _MOST_VALUES = 1 << 17, 1 << 23  # These are in the largest array of one call.
_MOST_LISTED = 8

# Each table has the shapes of `quick`, then those that `standard` adds, and those that `full` adds.
# The first shape is small and odd, for the calling tests. The second suits any tiling.
_OF_ROWS: tuple[list[Sizes], ...] = (  # rows, length
    [
        *((5, 67), (16, 128), (3, 1), (7, 7), (33, 31), (1031, 8), (4, 257), (3, 1024), (3, 1027)),
        *((2, 4099), (2, 8192), (1, 32003), (1, 131072)),
    ],
    [(2, 2), (9, 33), (65, 96), (3, 511), (2, 2049), (1, 65537)],
    [(65539, 3), (2048, 768), (64, 16385), (8, 131072)],
)
_OF_PRODUCTS: tuple[list[Sizes], ...] = (  # rows, terms, columns
    [
        *((5, 67, 7), (128, 128, 128), (1, 1, 1), (3, 7, 2), (17, 31, 33), (16, 64, 16)),
        *((129, 33, 67), (65, 16, 257), (1, 257, 9), (4, 1027, 5), (16, 4096, 16), (2, 16384, 3)),
    ],
    [(2, 2, 2), (33, 96, 1), (63, 129, 65), (256, 256, 256), (3, 4099, 2), (16, 16384, 16)],
    [(513, 1025, 511), (512, 2048, 512), (128, 16384, 128)],
)
_OF_ATTENTION: tuple[list[Sizes], ...] = (  # queries, keys, depth, heads, batch
    [
        *((13, 19, 16, 2, 2), (128, 128, 64, 2, 1), (1, 1, 16, 1, 1), (7, 7, 8, 3, 2)),
        *((5, 9, 7, 1, 1), (67, 67, 32, 1, 1), (33, 65, 80, 1, 1), (129, 129, 128, 1, 1)),
        *((1, 257, 64, 2, 1), (3, 1027, 32, 1, 1), (2, 4099, 16, 1, 1)),
    ],
    [
        (63, 31, 64, 1, 3),
        (256, 256, 32, 1, 1),
        (17, 513, 256, 1, 1),
        (2, 2051, 16, 1, 1),
        (1, 16384, 16, 1, 1),
    ],
    [(1024, 1024, 128, 2, 1), (2049, 2049, 64, 1, 1), (16, 32003, 64, 1, 1)],
)
_LONGEST_CAUSAL = 1027, 2051, 2049
_FURTHER = (2, 3, 1)  # Axes beyond those of a table take these sizes in turn.


def in_words(names: Sequence[str], sizes: Sizes) -> str:
    return " ".join(f"{name}={size}" for name, size in zip(names, sizes, strict=True))


@dataclass(frozen=True)
class Supported:
    """The shapes that a claim and a binding allow."""

    kernel: Kernel
    stated: tuple[str, ...]  # These are the values of --shape.
    unused: Collection[str] = ()  # The binding is not told these sizes.

    @cached_property
    def _roles(self) -> list[str]:
        """Order the sizes as the columns of the kernel's table."""
        kernel, result = self.kernel, self.kernel.root.axes
        if len(kernel.contracted) > 1:
            main = [result[-2], kernel.contracted[-1], kernel.contracted[0]]
        elif kernel.contracted:
            main = [(ONE, *result)[-2], kernel.contracted[0], result[-1]]
        else:
            main = [ONE, *max(kernel.operands.values(), key=len)][-2:]
        return [*main, *(name for name in reversed(kernel.sizes) if name not in main)]

    @cached_property
    def ties(self) -> dict[str, str]:
        """Each key has the size that its value names."""
        sizes, rules = self.kernel.sizes, size_rules(self.stated).items()
        ties = {a: b for a, b in rules if isinstance(b, str) and a in sizes and b in sizes}
        # Libraries align a causal mask either way where queries and keys differ in number.
        pairs = [step.axes[-2:] for step in self.kernel.root.walk() if step.kind == "causal"]
        if len(self.kernel.contracted) > 1 and not set(self._roles[:2]).isdisjoint(self.unused):
            pairs.append(tuple(self._roles[:2]))
        for a, b in pairs:
            if a != b and ONE not in (a, b) and a not in ties and b not in ties:
                ties[a] = b
        return ties

    @cached_property
    def _ranges(self) -> dict[str, list[range]]:
        rules = size_rules(self.stated)
        found = {name: rule for name, rule in rules.items() if not isinstance(rule, str)}
        reduced = {step.reduced_axis for step in self.kernel.root.reductions}
        for name in (name for name in self.kernel.sizes if name in self.unused):
            partners = {b if a == name else a for a, b in self.ties.items() if name in (a, b)}
            if partners - set(self.unused) or sum(map(len, found.get(name, ()))) == 1:
                continue
            is_last = any(axes[-1] == name for axes in self.kernel.operands.values())
            if name in found or name in reduced or is_last:
                raise HalfcheckError(
                    f"the binding does not pass {name}. Pass it, or give the one size that the "
                    f"code takes, as in --shape {name}=64"
                )
            found[name] = [range(1, 2)]
        return found

    def _group(self, name: str) -> list[str]:
        leader = self.ties.get(name, name)
        return [each for each in self.kernel.sizes if self.ties.get(each, each) == leader]

    def _takes(self, name: str, size: int) -> bool:
        rules = [self._ranges[each] for each in self._group(name) if each in self._ranges]
        return all(any(size in each for each in ranges) for ranges in rules)

    def allows(self, sizes: Mapping[str, int]) -> bool:
        is_tied = all(sizes[a] == sizes[b] for a, b in self.ties.items())
        return is_tied and all(self._takes(name, sizes[name]) for name in self.kernel.sizes)

    def near(self, name: str, wanted: int) -> list[int]:
        """List allowed sizes around this one, the nearest first."""
        found = {wanted}
        for each in (x for own in self._group(name) for x in self._ranges.get(own, ())):
            index = (wanted - each.start) // each.step
            found |= {each[min(max(i, 0), len(each) - 1)] for i in (index, index + 1)}
        if allowed := [size for size in found if self._takes(name, size)]:
            return sorted(allowed, key=lambda size: (max(size / wanted, wanted / size), size))
        raise HalfcheckError(
            f"{' and '.join(self._group(name))} are always equal here, and --shape allows no such "
            "size. Libraries differ in how they align a causal mask that is not square"
        )

    def _fitted(self, wanted: dict[str, int], most: int, held: Collection[str] = ()) -> Sizes:
        """Move each size to an allowed one, then halve the largest while a call is too large."""
        sizes = {x: self.near(x, max(map(wanted.__getitem__, self._group(x))))[0] for x in wanted}
        while self.kernel.values(sizes) > most:
            smaller = {x: min(self.near(x, max(sizes[x] // 2, 1))) for x in sizes if x not in held}
            if not (free := [name for name, size in smaller.items() if size < sizes[name]]):
                break
            name = max(free, key=sizes.__getitem__)
            sizes |= dict.fromkeys(self._group(name), smaller[name])
        return tuple(sizes[name] for name in self.kernel.sizes)

    def _from_row(self, row: Sizes, index: int) -> dict[str, int]:
        further = (_FURTHER[(index + i) % len(_FURTHER)] for i in range(len(self._roles)))
        return {x: size for x, size in zip(self._roles, (*row, *further), strict=False) if x != ONE}

    def shapes(self, depth: Depth) -> list[Sizes]:
        """Those of a lesser depth come first, so that a shape always has the same index."""
        tables = (_OF_ROWS, _OF_PRODUCTS, _OF_ATTENTION)[min(len(self.kernel.contracted), 2)]
        levels = {"quick": 1, "standard": 2}.get(depth, 3)
        found: list[Sizes] = []
        for level, rows in enumerate(tables[:levels]):
            for index, row in enumerate(rows):
                # A causal mask makes the longest rows of scores square.
                is_long_and_causal = self.kernel.has("causal") and row[1] == _LONGEST_CAUSAL[level]
                most = _MOST_VALUES if is_long_and_causal else _USUAL_VALUES << (0, 1, 5)[level]
                found.append(self._fitted(self._from_row(row, index), most))
            if not level:
                found += self._stated_shapes(self._from_row(rows[0], 0), found)
        names = self.kernel.sizes
        small = [
            x for x in found if self.kernel.values(dict(zip(names, x, strict=True))) <= _MOST_VALUES
        ]
        if not small:
            raise HalfcheckError(
                f"at {in_words(names, found[0])}, an array has more than {_MOST_VALUES:,} values, "
                "which is the limit; allow a smaller size with --shape"
            )
        return list(dict.fromkeys(small))[:MOST_SHAPES]

    def _stated_shapes(self, first: dict[str, int], others: list[Sizes]) -> list[Sizes]:
        """Each size that --shape lists gets a call, and so do the ends of its ranges."""
        found = []
        for position, name in enumerate(self.kernel.sizes):
            ends = {end for each in self._ranges.get(name, ()) for end in (each[0], each[-1])}
            untried = sorted(ends - {sizes[position] for sizes in others})
            for size in untried[:: len(untried) // _MOST_LISTED + 1]:
                group = self._group(name)
                found.append(self._fitted(first | dict.fromkeys(group, size), _USUAL_VALUES, group))
        return found
