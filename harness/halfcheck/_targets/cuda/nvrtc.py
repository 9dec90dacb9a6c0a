"""One run of NVRTC, as a program. Threads of one process would wait for each other inside it.

It reads a pickle of its arguments, and writes one of the cubin and the log.
"""

import pickle
import sys


def main() -> None:
    sys.path[:], source, headers, flags = pickle.load(sys.stdin.buffer)
    from cupy_backends.cuda.libs import nvrtc

    texts, names = ([text.encode() for text in each] for each in (headers.values(), headers))
    program = nvrtc.createProgram(source, "hc-glue", texts, names)
    try:
        nvrtc.compileProgram(program, flags)
        answer = nvrtc.getCUBIN(program) + b"\0", ""  # CuPy drops the last byte, as for a string.
    except nvrtc.NVRTCError as error:
        answer = b"", nvrtc.getProgramLog(program) or f"error: {error}"
    pickle.dump(answer, sys.stdout.buffer)


if __name__ == "__main__":
    main()
