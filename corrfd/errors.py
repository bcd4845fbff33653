"""Errors whose message is one line that a user can act on."""


class CorrfdError(Exception):
    """Base of every error that corrfd raises on purpose."""


class InputError(CorrfdError, ValueError):
    """An argument, image, label file or stored file is not what it has to be."""


class SourceError(CorrfdError, OSError):
    """A file, camera or stream cannot be opened, or broke while it was read."""


class OutputError(CorrfdError, OSError):
    """A result cannot be written."""
