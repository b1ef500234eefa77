"""The failures of a model that end the work."""


class ModelError(Exception):
    """A failure that waiting can't cure, or has not cured. The message says what to do."""

    def __init__(self, message: str, *, had_answered: bool = False) -> None:
        super().__init__(message)
        self.had_answered = had_answered
        """Whether this model has replied in this process or run, and so did start."""


class PromptTooLongError(ModelError):
    """The prompt does not fit the model's context. A shorter one may."""
