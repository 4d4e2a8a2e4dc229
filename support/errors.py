"""The error that users see."""


class SheenError(ValueError):
    """Something the user can put right. The message names the cause."""
