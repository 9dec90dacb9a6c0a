"""Errors that reach the user as a message and exit code 2, never as a traceback."""


class HalfcheckError(Exception):
    """No verdict is possible: bad usage, an unreadable file, a build that failed."""


class UnavailableError(HalfcheckError):
    """This machine lacks something that the backend needs."""
