"""The two failures that users see. Each message is one sentence that names the cause."""


class InputError(ValueError):
    """The data, a file or a setting cannot be used."""


class FitError(RuntimeError):
    """The input was fine, but no model came of it."""
