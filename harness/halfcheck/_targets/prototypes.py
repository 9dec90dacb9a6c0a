"""What C and C++ declare. The compiler has the last word on each declaration."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from halfcheck._source import syntax
from halfcheck._source.functions import C_CLASSES, c_function, c_scopes

_LINE_MARKER = re.compile(r"(?m)^\s*#.*")


@dataclass(frozen=True)
class Declaration:
    name: str  # It has its namespaces.
    result: str | None = None  # A type has none.
    parameters: tuple[str, ...] = ()


def parameter_types(c_source: str, name: str) -> tuple[str, ...]:
    """Return the parameter types of a function in preprocessed C, or none if it is no function."""
    # With the system's headers the text is long, so only what stands around the name is parsed.
    for match in re.finditer(rf"\b{re.escape(name)}\s*\([^;{{}}]*", c_source):
        start = max(c_source.rfind(end, 0, match.start()) for end in ";{}") + 1
        for found in declarations(f"{c_source[start : match.end()]};", "c"):
            if found.name == name and found.result:
                return found.parameters
    return ()


def prototype(text: str) -> Declaration | None:
    """Read the text if it is one, such as `void convert(const float *, uint16_t *y, int)`."""
    root = syntax.parse("c", f"{text.rstrip().removesuffix(';')};".encode())
    if root.has_error or len(root.children) != 1:
        return None
    return next((each for each in declarations(f"{text};", "c") if each.result), None)


def declarations(source: str, grammar: str = "cpp") -> Iterator[Declaration]:
    """Yield the functions and types outside functions, and the static functions of those types."""
    root = syntax.parse(grammar, syntax.without_decorations(_LINE_MARKER.sub("", source).encode()))
    types = ["function_definition", "declaration", "type_definition", "struct_specifier"]
    if grammar == "cpp":
        types += ["class_specifier", "alias_declaration", "field_declaration"]
    for node in syntax.find_all(grammar, root, *types):
        if any(each.type == "compound_statement" for each in syntax.ancestors(node)):
            continue
        if node.type in (*C_CLASSES, "type_definition", "alias_declaration"):
            name = syntax.field(node, "name") or syntax.field(node, "declarator")
            if name.isidentifier() and (node.type not in C_CLASSES or syntax.field(node, "body")):
                yield Declaration("::".join([*c_scopes(node), name]))
        elif (found := c_function(node)) and found.role == "free" and found.name.isidentifier():
            parameters = tuple(each.type for each in found.parameters)
            yield Declaration("::".join([*found.scopes, found.name]), found.result, parameters)
