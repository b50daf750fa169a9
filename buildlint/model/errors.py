"""The two ways in which buildlint gives up: on the whole run, or on one file."""


class BuildlintError(Exception):
    """buildlint cannot do its job. The message is one line that names the cause."""


class Unreadable(Exception):
    """One file cannot be read or understood. The message is the reason for skipping it."""
