"""The exceptions that Shoal raises."""


class ShoalError(RuntimeError):
    """A step could not be compiled, run, saved or loaded."""

    __module__ = "shoal"


class TraceError(ShoalError):
    """The step does something that cannot become one static program."""

    __module__ = "shoal"


class OutOfRangeError(ShoalError, IndexError, ValueError):
    """The step's data holds an index, or a distribution's argument, that is not allowed."""
