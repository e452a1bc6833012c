"""Failures that a user can mend. Each message is one line: the cause, and the option that mends it."""


class PeriodfitError(Exception):
    """Base of every expected failure; `exit_code` is what the command returns."""

    exit_code = 1


class DataError(PeriodfitError):
    """The data or the model file is unusable or stale."""


class UsageError(PeriodfitError):
    """An option is wrong, or does not suit the data."""

    exit_code = 2


class PeriodfitWarning(UserWarning):
    """The run went on, but something deserves a look."""
