"""From a stream of bytes to whole lines, in bounded memory."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from halfcheck._errors import HalfcheckError

MAX_LINE = 4096  # This must match parser.h.
TOO_LONG = f"the line is longer than the limit of {MAX_LINE:,} bytes"
_CHUNK = 1 << 19
# bytes.split would also split at a form feed or a vertical tab, which the parser does not.
_SEPARATORS = bytes.maketrans(b'",;|\f\v', b"    ~~")
_COMMENT = re.compile(r"#|//")
_EMPTY_FIELD = re.compile(r'[,;|][ \t"]*([,;|]|$)')


def cut_short(where: str) -> HalfcheckError:
    return HalfcheckError(
        f"{where}: the file is cut short in the middle of its last value (if that is whole, end "
        "the line)"
    )


def count_lines(text: bytes) -> int:
    """Count newlines, several times faster than bytes.count."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n")))


def fields_of(line: str) -> list[str]:
    return re.findall(r'[^ \t",;|\n]+', _COMMENT.split(line, 1)[0])


def has_empty_field(line: str) -> bool:
    """Return whether an empty field follows the first one that is not empty."""
    return bool(_EMPTY_FIELD.search(_COMMENT.split(line, 1)[0].lstrip(' \t",;|')))


def all_fields(text: bytes) -> list[bytes]:
    """Return the fields of many lines, in one list."""
    if b"#" in text or b"//" in text:
        text = re.sub(rb"(#|//).*", b"", text)
    return text.translate(_SEPARATORS).split()


def comment_of(line: str) -> list[str]:
    return fields_of("".join(_COMMENT.split(line, 1)[1:]))


class Lines:
    """A reader of whole lines, singly or in blocks. Only the last line may lack its newline."""

    def __init__(self, name: str, stream: io.BufferedIOBase) -> None:
        self._name, self._stream = name, stream
        self._blocks, self._held = self._read(), io.BytesIO()
        self.number = 0  # This is the number of the line that `next_line` returned last.
        self.is_ended = True  # This says whether that line has its newline.

    def next_line(self) -> bytes:
        """Return the next line, or empty bytes at the end."""
        if not (line := self._held.readline()):
            self._held = io.BytesIO(next(self._blocks, b""))
            line = self._held.readline()
        if line:
            self.number, self.is_ended = self.number + 1, line.endswith(b"\n")
        if len(line.rstrip(b"\n")) > MAX_LINE:
            raise HalfcheckError(f"{self._name}:{self.number}: {TOO_LONG}")
        return line

    def take(self, count: int) -> list[bytes]:
        """Return the next `count` lines, or fewer at the end."""
        return list(islice(iter(self.next_line, b""), count))

    def rest(self) -> Iterator[bytes]:
        yield self._held.read()
        yield from self._blocks

    def _read(self) -> Iterator[bytes]:
        utf8 = codecs.getincrementaldecoder("utf-8-sig")("replace")
        decoder, tail, done = io.IncrementalNewlineDecoder(utf8, translate=True), b"", 0
        # read1 returns what a pipe has, so that a bad line is refused without waiting for more.
        while True:
            chunk = self._stream.read1(_CHUNK)
            text = tail + decoder.decode(chunk, final=not chunk).encode()
            if (nul := text.find(b"\0")) >= 0:
                line = done + text.count(b"\n", 0, nul) + 1
                raise HalfcheckError(f"{self._name}:{line}: not UTF-8 text; save it as UTF-8")
            cut = text.rfind(b"\n") + 1
            if cut:
                yield text[:cut]
            tail, done = text[cut:], done + count_lines(text)
            if len(tail) > MAX_LINE:
                raise HalfcheckError(f"{self._name}:{done + 1}: {TOO_LONG}")
            if not chunk:
                yield tail
                return
