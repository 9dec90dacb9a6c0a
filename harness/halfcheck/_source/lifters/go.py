"""Lifting functions out of Go."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from halfcheck._source import syntax
from halfcheck._source.items import (
    Item,
    Lifted,
    NotLiftedError,
    all_names,
    free_names,
    needed,
    refuse_any,
    rendered,
)
from halfcheck._source.lifters.common import add_what_calls_fill, changed_by, parsed
from halfcheck._source.syntax import children, descendants, field, text_of

if TYPE_CHECKING:
    from tree_sitter import Node


_PACKAGES = "math", "math/bits", "encoding/binary", "unsafe", "errors", "fmt", "strconv", "sync"


def _items(root: Node) -> Iterator[Item]:
    for node in children(root):
        if node.type == "method_declaration":
            continue
        if field(node, "name") == "init":
            yield Item(node, changed_by(node))
        elif node.type in ("type_declaration", "var_declaration", "const_declaration"):
            specs = (x for x in descendants(node) if x.type.endswith(("_spec", "type_alias")))
            yield Item(node, {text_of(n) for x in specs for n in x.children_by_field_name("name")})
        elif node.type == "function_declaration":
            yield Item(node, {field(node, "name")})


def lift(path: Path, names: Collection[str]) -> Lifted:
    """The other files of its package may hold what it needs."""
    files: dict[Path, tuple[bytes, list[Item]]] = {}
    imports, methods, package = dict[str, str](), {}, ""
    for each in dict.fromkeys([path, *sorted(path.parent.glob("*.go"))]):
        try:
            source, root = parsed("go", each)
        except NotLiftedError:
            if each == path:
                raise
            continue
        own = "".join(map(text_of, children(root, "package_clause")))
        package = package or own
        is_conditional = each.stem.endswith("_test") or re.search(rb"(?m)^//go:build", source)
        if own != package or (is_conditional and each != path):
            continue
        items = list(_items(root))
        for node in children(root, "method_declaration"):
            items.append(Item(node, set()))
            receiver = re.findall(r"\w+", field(node, "receiver"))[-1]
            methods[items[-1]] = receiver, field(node, "name")
        files[each] = source, sorted(items, key=lambda item: item.node.start_byte)
        for spec in syntax.find_all("go", root, "import_spec"):
            imported = field(spec, "path").strip('"')
            imports.setdefault(field(spec, "name") or imported.rpartition("/")[2], imported)

    everything, kept = [item for _, items in files.values() for item in items], list[Item]()
    add_what_calls_fill(everything, lambda item: field(item.node, "name") == "init")
    while (more := needed(everything, names)) != kept:
        kept, mentioned = more, {*all_names(more), *names}
        for item, (receiver, name) in methods.items():
            item.is_always_kept = {receiver, name} <= mentioned
    used = {name: imports[name] for name in sorted(free_names(kept)) if name in imports}
    refuse_any(f"the package {each}" for each in used.values() if each not in _PACKAGES)
    printing = {x for x in all_names(kept) if re.fullmatch(r"(F?[Pp]rint|F?[Ss]can)(f|ln)?", x)}
    refuse_any(printing.difference(*(item.names for item in kept)))
    head = "".join(f'import {name} "{each}"; ' for name, each in used.items())
    own_files = {x: parts for x, parts in files.items() if set(parts[1]) & set(kept)}
    texts = (
        rendered(source, items, set(items) & set(kept)) for source, items in own_files.values()
    )
    return Lifted("lifted.go", f"package lifted; {head}{''.join(texts)}", tuple(own_files))
