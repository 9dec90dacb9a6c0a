"""Reading declarations out of source text, roughly: the compiler has the last word."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/|^\s*#(?:\\\n|[^\n])*", re.DOTALL | re.MULTILINE)
_TOKEN = re.compile(
    r"namespace\s+(?P<namespace>[\w:]+)\s*\{"
    r"|extern\s*\"C\"\s*(?P<linkage>\{)"
    r"|\b(?:struct|class)\s+(?:\w+\s*\([^()]*\)\s*)?(?P<type>\w+)\s*(?:final\s*)?(?::(?!:)[^{};]*)?\{"
    r"|\b(?!operator\b)(?P<result>\w+)[\s*&]+(?P<function>\w+)\s*\((?P<parameters>[^(){};]*)\)"
    r"|\b(?:using\s+|typedef\s[^;{}()]*[\s>](?=\w+\s*;))(?P<alias>\w+)\s*[=;]"
    r"|(?P<brace>[{}])"
)
_TYPE_WORDS = {"char", "short", "int", "long", "float", "double", "unsigned", "signed"}
_NOT_TYPE_WORDS = {"const", "volatile", "register", "restrict", "__restrict", "__restrict__"}


@dataclass(frozen=True)
class Declaration:
    name: str  # with its namespaces
    result: str | None = None  # None for a type
    parameters: tuple[str, ...] = ()


def _type_of(parameter: str) -> str:
    """Without its name, and without qualifiers but for the const of what it points to."""
    words = re.findall(r"[\w:]+|\*", re.sub(r"\[.*\]", "", parameter))
    is_array = "[" in parameter
    pointee = words if is_array else []
    if "*" in words:
        pointee = words[: words.index("*")]
    words = [word for word in words if word not in _NOT_TYPE_WORDS]
    named = len(words) > 1 + (words[:1] in (["struct"], ["union"], ["enum"]))
    words = words[:-1] if named and words[-1] not in {*_TYPE_WORDS, "*"} else words
    if "const" in pointee:
        words = ["const", *words]
    return " ".join([*words, "*"] if is_array else words)


def parameter_types(c_source: str, name: str) -> tuple[str, ...]:
    """The parameter types of a C function, or none if it isn't declared as a function."""
    for found in declarations(c_source):
        if found.name == name and found.result:
            return found.parameters
    return ()


def prototype(text: str) -> Declaration | None:
    """If the text is one, such as `void convert(const float *, uint16_t *y, int)`."""
    if not (
        match := re.fullmatch(r"\s*(\w[\w\s*]*?[\s*])(\w+)\s*\(([\w\s*,\[\]]*)\)\s*;?\s*", text)
    ):
        return None
    return Declaration(match[2], match[1].strip(), tuple(map(_type_of, match[3].split(","))))


def declarations(source: str) -> Iterator[Declaration]:
    """The functions and types at namespace scope, and the static functions of those types."""
    scopes: list[str | None] = []  # None for a scope that is neither a namespace nor a type
    in_type: list[bool] = []
    source = _COMMENT.sub("", source)
    for match in _TOKEN.finditer(source):
        prefix = None if None in scopes else "".join(f"{name}::" for name in scopes if name)
        if (name := match["type"] or match["alias"]) and prefix is not None:
            yield Declaration(prefix + name)
        is_static = (
            re.search(
                r"\bstatic\b[^;{}]*$", source[max(match.start() - 80, 0) : match.end("result")]
            )
            if any(in_type)
            else True
        )
        if match["function"] and prefix is not None and is_static:
            parameters = tuple(map(_type_of, match["parameters"].split(",")))
            yield Declaration(prefix + match["function"], match["result"], parameters)
        if match["brace"] == "}":
            del scopes[-1:], in_type[-1:]
        elif not (match["function"] or match["alias"]):
            scopes.append("" if match["linkage"] else match["namespace"] or match["type"])
            in_type.append(bool(match["type"]))
