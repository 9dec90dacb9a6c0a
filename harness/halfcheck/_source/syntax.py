"""Parsing with tree-sitter, and small helpers for its trees."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Query

# The keys are the names of the grammars.
_SUFFIXES = {
    "c": ".c",
    "cpp": ".h .cc .cpp .cxx .hh .hpp .hxx .cu .cuh .inl .inc",
    "rust": ".rs",
    "go": ".go",
    "java": ".java",
    "javascript": ".js .mjs .cjs",
    "typescript": ".ts .mts .cts",
    "python": ".py",
}
_GRAMMARS = {suffix: name for name, listed in _SUFFIXES.items() for suffix in listed.split()}
C_FAMILY, SCRIPTS = ("c", "cpp"), ("javascript", "typescript")
# No grammar knows a project's macros. These kinds only decorate a declaration.
_DECORATION = re.compile(
    rb"(?m)^[ \t]*#.*$|\b(?:__(?:host|device|forceinline|inline|constant|noinline)__|__forceinline"
    rb"|__(?:cdecl|stdcall|fastcall|vectorcall)"
    rb"|(?=[A-Z_])[A-Z\d_]*(?:INLINE|API|EXPORT|DEVICE|HOST|CONSTEXPR|NOEXCEPT|NOTHROW|NODISCARD"
    rb"|EXTERN|CALLCONV|_CALL|_FUNC|_DECL|DEF|RESTRICT|UNUSED|_ATTR|_BEGIN|_END)[A-Z\d_]*"
    rb"(?=\s+[A-Za-z_{#])"
    rb"|[A-Z\d]*_[A-Z\d_]+(?=\s+(?!const\b)(?:\w+[\s*&]+){1,5}\w+[ \t]*\()"
    rb"|[A-Z\d_]*ALIGN[A-Z_]*\(\d+\)(?=\s+[A-Za-z_]))"
)


def grammar_of(path: Path) -> str | None:
    return _GRAMMARS.get(path.suffix.lower())


@cache
def _language(grammar: str) -> Language:
    from tree_sitter import Language

    module = import_module(f"tree_sitter_{grammar}")
    return Language(module.language_typescript() if grammar == "typescript" else module.language())


def parse(grammar: str, source: bytes) -> Node:
    from tree_sitter import Parser

    return Parser(_language(grammar)).parse(source).root_node


@cache
def _query(grammar: str, types: tuple[str, ...]) -> Query:
    from tree_sitter import Query

    return Query(_language(grammar), f"[{' '.join(f'({each})' for each in types)}] @found")


def find_all(grammar: str, root: Node, *types: str) -> list[Node]:
    """List the nodes of these types in order. It is far faster than a walk in Python."""
    from tree_sitter import QueryCursor

    found = QueryCursor(_query(grammar, types)).captures(root).get("found", [])
    return sorted(found, key=lambda node: node.start_byte)


def without_decorations(source: bytes) -> bytes:
    """Blank the macros of C that only decorate. Everything else keeps its place."""

    def blanked(match: re.Match[bytes]) -> bytes:
        return match[0] if match[0].lstrip().startswith(b"#") else b" " * len(match[0])

    return _DECORATION.sub(blanked, source)


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node, name: str) -> str:
    """Return the text of a child, on one line."""
    return " ".join(text_of(node.child_by_field_name(name)).split())


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        node = node.parent
        yield node


def descendants(node: Node, skipped: frozenset[int] = frozenset()) -> Iterator[Node]:
    """Yield a node and all below it, but for those whose ids are `skipped`."""
    stack = [node]
    while stack:
        if (node := stack.pop()).id not in skipped:
            yield node
            stack += reversed(node.children)


def children(node: Node | None, *types: str) -> list[Node]:
    """List the named children that are no comments, or only those of these types."""
    found = (each for each in node.named_children if "comment" not in each.type) if node else ()
    return [each for each in found if not types or each.type in types]


def innermost_declarator(node: Node) -> Node:
    """Follow a declarator of C through its pointers, arrays and parameters to its name."""
    while node.type.endswith("declarator"):
        inner = node.child_by_field_name("declarator") or next(iter(children(node)), None)
        if not inner:
            break
        node = inner
    return node
