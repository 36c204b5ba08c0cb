"""Errors that a user can act on. Commands and stages print them without a traceback."""


class SemalignError(Exception):
    """The base of every error that semalign raises on purpose.

    >>> from semalign import load_dataset
    >>> try:
    ...     load_dataset("absent")
    ... except SemalignError as error:
    ...     print(error)
    the source absent does not exist
    """


class InputError(SemalignError, ValueError):
    """A file, parameter or array cannot be used. The message names it."""


class NotFittedError(SemalignError, AttributeError):
    """An estimator lacks the state that fitting gives it."""


class ConvergenceError(SemalignError, RuntimeError):
    """A solver stopped short of its tolerance."""


class DamagedError(InputError):
    """A file of an index is not as semalign wrote it."""

    def __init__(self, path: object, reason: str) -> None:
        self.path = path
        super().__init__(
            f"{path} is damaged ({reason}): rebuild the index by running `semalign index` on its "
            "source again, or `dvc repro` in a project. Your edits are kept elsewhere"
        )


class NewerFormatError(InputError):
    """A later semalign wrote the file, so this one must neither read nor replace it."""
