"""From a tree to the orders that describe it, the plainest first."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from halfcheck._operations.dot.orders import JOINS, Builder, Order, Tree

_PLACES_OF_C = "first", "last", "in-join"
_USUAL = [1 << power for power in range(13)]
_SIZES = sorted([*_USUAL, *(3 * size for size in _USUAL), 5, 7, 10])


def _unjoined(length: int, block: int, sizes: list[int]) -> Iterator[Order]:
    """The ways to make several chains."""
    yield from (Order(block, lanes=size) for size in sizes if 1 < size <= length / block)
    yield from (
        Order(block, chunk=size * block)
        for size in sizes
        if size * block < length and size * block > 1
    )


def _named(length: int, block: int, sizes: list[int], places: tuple[str, ...]) -> Iterator[Order]:
    for order, c in product(("", "pairwise"), places[:2]):
        yield Order(block, c=c, order=order)
    for chains, join, c in product(_unjoined(length, block, sizes), JOINS, places):
        yield replace(chains, join=join, c=c)


def _places(has_c: bool) -> tuple[str, ...]:
    return _PLACES_OF_C if has_c else ("last",)


def usual_orders(length: int, has_c: bool) -> list[Order]:
    """For where no tree was found."""
    places, sizes = _places(has_c), _USUAL[:8]
    orders = [*_named(length, 1, sizes, places)]
    for block in sorted({*(size for size in _SIZES if 1 < size < min(length, 129)), length}):
        orders += _named(length, block, sizes[:4] if block in _USUAL[:6] else [], places)
    return orders


def orders_of(tree: Tree, has_c: bool) -> list[Order]:
    length, outline, places = tree.length, tree.outline(), _places(has_c)
    blocks = [1, 2] if tree.block == 2 else [tree.block]
    usual = 1 if max(map(len, tree.nodes)) <= 2 else tree.block

    def fits(order: Order) -> bool:
        is_likely = order.order or outline.issuperset(_chain_masks(order, length))
        return bool(is_likely) and order.tree(length).outline() == outline

    found = [order for b in blocks for order in _named(length, b, _SIZES, places) if fits(order)]
    for block, c in product(blocks, places):
        for chains in _unjoined(length, block, _SIZES):
            order = replace(chains, c=c)
            is_long = len(order.chains(length)) * block * 2 <= length
            if is_long and (join := _join_of(order, tree)) and fits(replace(order, join=join)):
                found.append(replace(order, join=join))
    spelled = (_rounding_alone(tree, which).spelled() for which in (0, 1, None))
    return [*found, *(Order(usual, order=text) for text in dict.fromkeys(spelled))]


def _chain_masks(order: Order, length: int) -> list[int]:
    masks = [sum(1 << i for block in chain for i in block) for chain in order.chains(length)]
    return [masks[0] | (order.c == "first") << length, *masks[1:]]


def _join_of(order: Order, tree: Tree) -> str:
    """How the tree joins the order's chains, if it has them."""
    length, leaves = tree.length, tree.leaves()
    names = {mask: str(i) for i, mask in enumerate(_chain_masks(order, length))}
    if order.c == "in-join":
        names[1 << length] = "c"
    for mask, node in zip(leaves[length + 1 :], tree.nodes, strict=True):
        if mask not in names and all(leaves[term] in names for term in node):
            terms = sorted((leaves[term] for term in node), key=lambda each: each & -each)
            names[mask] = f"({'+'.join(names[each] for each in terms)})"
    return names.get(leaves[-1] - ((order.c == "last") << length), "")


def _rounding_alone(tree: Tree, which: int | None) -> Tree:
    """Where two products start a chain, fused code rounds one of them first."""
    builder, numbers = Builder(tree.length), list(range(tree.length + 1))
    for node in tree.nodes:
        terms = [numbers[term] for term in node]
        if which is not None and len(node) == len(tree.products(node)) == 2:
            terms[which] = builder.add([terms[which]])
        numbers.append(builder.add(terms))
    return builder.tree()
