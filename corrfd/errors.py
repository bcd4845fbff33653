"""The errors that corrfd raises on purpose. Each message is one line that names the cause."""


class CorrfdError(Exception):
    """The base class of every error that corrfd raises on purpose.

    Examples
    --------
    >>> import corrfd
    >>> try:
    ...     corrfd.Settings(threshold=2)
    ... except corrfd.CorrfdError as error:
    ...     print(error)
    threshold must be a number from 0 to 1, not 2
    """


class InputError(CorrfdError, ValueError):
    """An argument, image, label file, model or saved analysis is not valid. It is also a `ValueError`.

    Examples
    --------
    >>> import corrfd
    >>> corrfd.Settings(features="colour")
    Traceback (most recent call last):
    corrfd.errors.InputError: features must be one of channels, grey, not 'colour'
    """


class SourceError(CorrfdError, OSError):
    """A file, camera or stream cannot be opened, or broke while it was read. It is also an `OSError`.

    Examples
    --------
    >>> import corrfd
    >>> corrfd.open_source("missing.mp4")
    Traceback (most recent call last):
    corrfd.errors.SourceError: there is no file or folder 'missing.mp4'
    """


class OutputError(CorrfdError, OSError):
    """A result cannot be written. It is also an `OSError`.

    Examples
    --------
    >>> from corrfd.export import open_export
    >>> open_export("missing/faces.csv", None)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    corrfd.errors.OutputError: cannot write ...faces.csv: there is no folder missing
    """
