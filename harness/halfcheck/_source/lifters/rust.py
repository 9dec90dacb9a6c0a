"""Lifting functions out of Rust."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from halfcheck._source import syntax
from halfcheck._source.files import UnreadableError, read_source, source_files
from halfcheck._source.items import (
    Item,
    Lifted,
    NotLiftedError,
    free_names,
    needed,
    refuse_any,
    rendered,
)
from halfcheck._source.lifters.common import DEEPEST, nodes_in, parsed
from halfcheck._source.syntax import children, field, text_of

if TYPE_CHECKING:
    from tree_sitter import Node


_SYSTEM = {"fs", "io", "net", "os", "process", "env", "thread", "libc", "asm", "include"}
_DERIVES = "Clone", "Copy", "Debug", "Default", "PartialEq", "Eq", "PartialOrd", "Ord", "Hash"


def _items(parent: Node | None) -> Iterator[Item]:
    attributes: list[Node] = []
    for node in children(parent):
        if node.type.endswith("attribute_item"):
            attributes.append(node)
            continue
        body, names = node.child_by_field_name("body"), {field(node, "name")}
        if node.type == "impl_item" and not field(node, "trait"):
            item = Item(node, {field(node, "type")}, list(_items(body)), is_class=True)
        elif node.type == "impl_item":
            # Any code may say `from`, so that alone does not call for an implementation.
            methods = {field(each, "name") for each in children(body)} - {"from", "fmt", "default"}
            item = Item(node, {*methods, f"{field(node, 'type')} as {field(node, 'trait')}"})
        elif node.type == "mod_item":
            item = Item(node, names if body else set(), list(_items(body)))
        elif node.type == "use_declaration":
            path = field(node, "argument")
            is_standard = re.match(r"(::)?(std|core)::", path)
            last = set(re.findall(r"(\w+)\s*(?:[,}]|$)", path)) if is_standard else set()
            item = Item(
                node,
                last,
                is_always_kept=path == "super::*"
                and parent is not None
                and parent.parent is not None,
            )
        else:
            item = Item(node, names)
        for each in attributes:
            if re.match(r"#\[(cfg|repr|derive)\(", text_of(each)):
                yield Item(each, item.names, is_always_kept=item.is_always_kept)
            else:
                yield Item(each, set())
        attributes = []
        yield item


def lift(path: Path, names: Collection[str], depth: int = 0) -> Lifted:
    source, root = parsed("rust", path)
    items = list(_items(root))
    kept = needed(items, names)
    code = [item for item in kept if item.node.type != "attribute_item"]
    refuse_any(free_names(code) & _SYSTEM)
    if any(x.node.type == "foreign_mod_item" or "static mut " in text_of(x.node) for x in code):
        raise NotLiftedError("it needs a variable or a function from elsewhere")
    edits = dict.fromkeys(nodes_in(kept, "visibility_modifier"), "pub")
    edits |= dict.fromkeys(nodes_in(kept, "line_comment", "block_comment"), "")
    for item in kept:
        text = text_of(item.node)
        if text.startswith("#[derive"):
            standard = (each for each in re.findall(r"\w+", text) if each in _DERIVES)
            item.text = f"#[derive({', '.join(standard)})]"
        elif item.node.type in ("function_item", "mod_item", "struct_item") and text[:3] != "pub":
            first = item.node.children[0]
            edits[first] = f"pub {text_of(first)}"
    for body in nodes_in([x for x in kept if x.node.type == "mod_item"], "declaration_list"):
        edits[body.children[0]] = "{ use crate::*;"  # What it imported now lies at the root.
    text, files = rendered(source, items, kept, edits), [path]
    imported = " ".join(map(text_of, syntax.find_all("rust", root, "use_declaration")))
    own = " ".join(re.findall(r"\b(?:crate|super)::[^;]*", imported))
    missing = free_names(code) & set(re.findall(r"\w+", own))
    for other in _crate_of(path) if missing and depth < DEEPEST else ():
        with suppress(UnreadableError):
            pattern = rb"(?m)^(?:pub\S* )?(?:const fn|fn|const|static|struct|enum|type) (\w+)"
            if found := missing & {x.decode() for x in re.findall(pattern, read_source(other))}:
                inner, module = lift(other, found, depth + 1), f"lifted_{len(files)}"
                listed = ", ".join(sorted(found))
                text += f"mod {module} {{ {inner.text} }} use {module}::{{{listed}}};\n"
                files, missing = [*files, *inner.files], missing - found
    return Lifted("lifted.rs", text, tuple(files))


def _crate_of(path: Path) -> list[Path]:
    """List the other files of a file's crate, the nearest first."""
    top = next((each for each in path.parents if each.name == "src"), path.parent)
    others = (
        each for each in source_files(top, Counter()) if each.suffix == ".rs" and each != path
    )
    return sorted(others, key=lambda each: each.parent != path.parent)
