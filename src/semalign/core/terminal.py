"""Warnings, errors and users' text, as a terminal should get them."""

import errno
import io
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from semalign.core.errors import SemalignError


@contextmanager
def plain_errors() -> Iterator[None]:
    """Print warnings to standard error, and end on a user's error without a traceback."""
    logging.basicConfig(format="warning: %(message)s", level=logging.WARNING)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows takes cp1252, which lacks most characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has enough, as `head` does. Python would flush once more, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(141) from None
    except (SemalignError, OSError) as error:
        print(f"error: {plain_message(error)}", file=sys.stderr)
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None


def plain_message(error: Exception) -> str:
    """An error's text, without the system's error number."""
    if is_disk_full(error):
        return "the disk is full. Free some space, and try again"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def is_disk_full(error: Exception) -> bool:
    """Whether an error is a lack of space, or of quota."""
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def one_line(text: str) -> str:
    """Without the control characters that would steer a terminal, or break a table or an SVG."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


def shortened(text: str, length: int) -> str:
    """One line of at most `length` characters, with an ellipsis where it was cut."""
    return one_line(text if len(text) <= length else text[: length - 1].rstrip() + "…")
