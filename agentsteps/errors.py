"""A failure, turned into its cause and the next thing to do."""


class ExplainedError(Exception):
    """A failure that is no bug. Its message names the cause and the next step."""
