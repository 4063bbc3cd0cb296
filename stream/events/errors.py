"""Errors that the user can fix. The command line prints them as one line, with no traceback."""


class SkillstreamError(Exception):
    """A problem whose message names the cause."""


class BadEvent(SkillstreamError, ValueError):
    """An event that cannot be applied; the message is the reason on the rejected topic."""


class ConfigError(SkillstreamError, ValueError):
    """A mistake in a configuration; the message names the key."""
