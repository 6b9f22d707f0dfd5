from collections.abc import Mapping
from pathlib import Path


class LfcError(Exception):
    """A failure that the user can mend. Its message names the cause and what to do."""


class DamagedFileError(LfcError):
    """A file that lfc wrote can no longer be read. `remedy` is a whole sentence."""

    def __init__(self, path: Path, cause: object, remedy: str) -> None:
        super().__init__(f"{path} is damaged ({str(cause).partition('\n')[0]}). {remedy}")


def require(rules: Mapping[str, object]) -> None:
    """Each rule is worded as its message, and maps to whether it is kept."""
    for rule, kept in rules.items():
        if not kept:
            raise LfcError(f"{rule}.")


def require_format(found: object, known: int, what: str) -> None:
    if found not in range(1, known + 1):
        raise LfcError(
            f"{what} is stored in format {found!r}, and this release reads up to {known}. "
            "Upgrade lfc to open it."
        )


def without_frames(message: str) -> str:
    """What Java says, on one line, without the indented lines of its stack traces."""
    return " ".join(line for line in message.splitlines() if line[:1].strip("= \t"))
