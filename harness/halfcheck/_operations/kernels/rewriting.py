"""Replacing parts of a formula. In a pattern, a capital letter stands for any part."""

import ast
from collections.abc import Iterator
from copy import deepcopy
from functools import cache

Parts = dict[str, ast.AST]


@cache
def tree_of(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _is_wildcard(node: object) -> bool:
    return isinstance(node, ast.Name) and len(node.id) == 1 and node.id.isupper()


def _matches(pattern: object, node: object, parts: Parts) -> bool:
    if isinstance(pattern, ast.Name) and _is_wildcard(pattern) and isinstance(node, ast.expr):
        return ast.dump(parts.setdefault(pattern.id, node)) == ast.dump(node)
    if type(pattern) is not type(node):
        return False
    if isinstance(pattern, ast.AST):
        return all(_matches(own, getattr(node, x), parts) for x, own in ast.iter_fields(pattern))
    if isinstance(pattern, list) and isinstance(node, list):
        pairs = zip(pattern, node, strict=False)
        return len(pattern) == len(node) and all(_matches(*pair, parts) for pair in pairs)
    return pattern == node


class _Filler(ast.NodeTransformer):
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return self._parts[node.id] if _is_wildcard(node) else node


class _Replacer(ast.NodeTransformer):
    def __init__(self, pattern: str, replacement: str, only: str) -> None:
        self._pattern, self._replacement, self._only = tree_of(pattern), tree_of(replacement), only

    def visit(self, node: ast.AST) -> ast.AST:
        node, parts = self.generic_visit(node), Parts()
        if _matches(self._pattern, node, parts) and self._only in ("", ast.unparse(node)):
            filled: ast.AST = _Filler(parts).visit(deepcopy(self._replacement))
            return filled
        return node


@cache
def replaced(text: str, pattern: str, replacement: str, only: str = "") -> str:
    """Replace every match, or just those that are spelled as `only`."""
    return ast.unparse(_Replacer(pattern, replacement, only).visit(deepcopy(tree_of(text))))


def matches_in(text: str, pattern: str) -> list[str]:
    found = (node for node in ast.walk(tree_of(text)) if _matches(tree_of(pattern), node, {}))
    return list(dict.fromkeys(map(ast.unparse, found)))


def variants(text: str, pattern: str, replacement: str) -> Iterator[str]:
    """Replace all the matches at once, and then each by itself."""
    found = matches_in(text, pattern)
    if found:
        yield replaced(text, pattern, replacement)
    if len(found) > 1:
        yield from (replaced(text, pattern, replacement, only) for only in found)
