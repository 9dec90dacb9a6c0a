"""Spelling a call in each language, as an expression that `--bind` takes."""

from collections.abc import Sequence
from dataclasses import replace

from halfcheck._scan.spelling.c import CSpeller
from halfcheck._scan.spelling.go import GoSpeller
from halfcheck._scan.spelling.java import JavaSpeller
from halfcheck._scan.spelling.python import PythonSpeller
from halfcheck._scan.spelling.rust import RustSpeller
from halfcheck._scan.spelling.speller import Speller
from halfcheck._source.functions import Function

_SPELLERS = {
    "c": CSpeller,
    "cpp": CSpeller,
    "rust": RustSpeller,
    "go": GoSpeller,
    "java": JavaSpeller,
    "python": PythonSpeller,
}


def speller_for(grammar: str, function: Function, others: Sequence[Function]) -> Speller:
    if grammar == "java":  # There, a char has 16 bits.
        own = [x._replace(type="short") if x.type == "char" else x for x in function.parameters]
        result = function.result.replace("char", "short")
        function = replace(function, parameters=tuple(own), result=result)
    return _SPELLERS.get(grammar, Speller)(function, others)
