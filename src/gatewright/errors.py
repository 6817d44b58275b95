"""The one exception that users are meant to read."""

import errno


class GatewrightError(Exception):
    """Bad input or a failed check. The message names the cause and, where there is one, the remedy."""


def is_full_disk(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def plain_message(error: Exception) -> str | None:
    """What to tell the user of bad input or a refusal by the system. None for a fault in the code."""
    if isinstance(error, GatewrightError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Memory ran out. Use a smaller input, or fewer cores."
    if not isinstance(error, OSError):
        return None
    cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
    if is_full_disk(error):
        return f"{cause}. Free some space, then give the same command again."
    return f"{cause}."
