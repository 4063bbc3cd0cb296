"""A request that will not be served."""

from http import HTTPStatus

from stream.events.errors import SkillstreamError


class Refusal(SkillstreamError):
    """Becomes a JSON `Problem` with this status. Any other `SkillstreamError` is a bad request."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status
