"""Finds what a request names, or refuses it."""

from http import HTTPStatus

from stream.web.board import Board
from stream.web.model import ReadModel
from stream.web.queries import LeagueQuery
from stream.web.refusal import Refusal
from stream.web.resources import Standing


def require_loaded(model: ReadModel) -> None:
    if not model.loaded:
        raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, model.problem or "Still reading earlier records")


def find_board(model: ReadModel, query: LeagueQuery) -> Board:
    require_loaded(model)
    if query.league is None:
        if len(model.boards) != 1:
            raise Refusal(HTTPStatus.BAD_REQUEST, f"there are {len(model.boards)} leagues; add league=NAME")
        return next(iter(model.boards.values()))
    if query.league not in model.boards:
        raise not_found("league", query.league)
    return model.boards[query.league]


def find_team(board: Board, team: str) -> Standing:
    standing = board.standings.get(team)
    if standing is None:
        raise not_found("rated team", team)
    return standing


def not_found(kind: str, name: str) -> Refusal:
    return Refusal(HTTPStatus.NOT_FOUND, f"no {kind} is called {name!r}")
