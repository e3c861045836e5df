"""The error that users are meant to read."""


class CourseError(Exception):
    """Something the user can put right. The message names the cause and the next step."""
