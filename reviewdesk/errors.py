"""Failures that a user can act on."""


class DeskError(Exception):
    """One line for the user: what failed, why, and what to do next."""


class BadInput(DeskError):
    """The user's target, file or option cannot be used."""


class Unavailable(DeskError):
    """A server, a program or the disk did not do its part."""


class Busy(Unavailable):
    """Another process holds a lock, and this thread must not wait. Nothing was written."""
