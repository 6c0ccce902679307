"""Errors that a user reads as one sentence: the cause and the fix, with no traceback."""


class SearchbenchError(Exception):
    """The base of every error whose message is meant for the user."""


class UsageError(SearchbenchError):
    """A flag, file or setting is wrong. Raised before anything is spent."""


class Halt(SearchbenchError):
    """The case cannot be measured. Never a provider's failure, and never a tool result."""


class CassetteError(Halt):
    """A recording is lost, damaged or does not hold the request."""


class Unfinished(Halt):
    """A fixable condition stopped the case: the cap, a key, a balance, a full disk. It resumes later."""


class OutOfRace(Halt):
    """The case is not needed, because its row was dropped or its race has ended."""
