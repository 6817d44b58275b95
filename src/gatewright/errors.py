"""The one exception that users are meant to read."""


class GatewrightError(Exception):
    """Bad input or a failed check. The message names the cause and, where there is one, the remedy."""
