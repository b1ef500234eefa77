"""What the settings of every environment share."""

from coachbox.configs.schemas.base import Settings


class EnvConfig(Settings):
    """The settings of one environment. In a file they stand beside the trainer's own."""

    env_id: str

    @property
    def code(self) -> str | None:
        """The user's Python code that making this environment runs."""
        return None
