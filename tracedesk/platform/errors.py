"""Every way in which Tracedesk says no."""

from typing import Any


class StartupError(Exception):
    """The server cannot start. The message is one line for the operator."""


class Refusal(Exception):
    """A request that is not carried out. The message is a sentence for the caller; `extra` joins the reply.

    Its transaction rolls back, unless the code that raises it has committed first.
    """

    status = 400
    code = "BAD_REQUEST"

    def __init__(self, message: str, *, code: str | None = None, **extra: Any) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.extra = extra
        self.headers: dict[str, str] = {}


class Invalid(Refusal):
    code = "INVALID_REQUEST"


class Unauthenticated(Refusal):
    status, code = 401, "UNAUTHENTICATED"


class Forbidden(Refusal):
    status, code = 403, "FORBIDDEN"


class NotFound(Refusal):
    status, code = 404, "NOT_FOUND"


class TimedOut(Refusal):
    status, code = 408, "TIMED_OUT"


class Conflict(Refusal):
    status, code = 409, "CONFLICT"


class TooLarge(Refusal):
    status, code = 413, "TOO_LARGE"


class UnsupportedMedia(Refusal):
    status, code = 415, "UNSUPPORTED_MEDIA_TYPE"


class Unavailable(Refusal):
    status, code = 503, "UNAVAILABLE"

    def __init__(self, message: str, *, retry_after: int = 2) -> None:
        super().__init__(message)
        self.headers["Retry-After"] = str(retry_after)


class Throttled(Unavailable):
    status, code = 429, "TOO_MANY_ATTEMPTS"


class Busy(Unavailable):
    status, code = 429, "TOO_MANY_REQUESTS"

    def __init__(self, message: str) -> None:
        super().__init__(message, retry_after=1)


class Fault(Refusal):
    status, code = 500, "INTERNAL"
