"""The one exception that users are meant to see."""


class KeenearError(Exception):
    """Bad input or a missing resource. The message names the cause and, if any, the remedy."""
