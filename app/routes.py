"""What a browser fetches with no rerun of the page: the positions of its sliders, and pictures."""

import asyncio
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

if TYPE_CHECKING:  # the launcher imports this module, and should not wait for the charts' libraries
    from sgg_core.reports.positions import Positions

LONGEST_WAIT = 0.15  # seconds that a request waits for its turn of work
RIGHT_OF_WAY = 2  # seconds. A page that takes longer is scoring, and then holds up only other α.

_offered: "WeakValueDictionary[str, Positions]" = WeakValueDictionary()  # a tab's session keeps its own alive
_pictures: "WeakValueDictionary[str, Picture]" = WeakValueDictionary()
_pages: dict[object, float] = {}  # when each page that is being drawn began


class _Query(msgspec.Struct):
    since: int = 0  # how many items the browser has
    held: str | None = None
    thumb: float | None = None


def offer(positions: "Positions") -> str:
    """Their address, which only the tab that is told it can know."""
    token = secrets.token_urlsafe()
    _offered[token] = positions
    return f"positions/{token}"


@contextmanager
def page_at_work() -> Iterator[None]:
    """No new turn of background work starts meanwhile."""
    _pages[page := object()] = time.monotonic()
    try:
        yield
    finally:
        del _pages[page]


def _may_start(lane: str, held: str | None) -> bool:
    began = list(_pages.values())
    if lane == "alpha" and held != lane:  # other α, which nobody has reached for
        return not began
    return all(time.monotonic() - moment > RIGHT_OF_WAY for moment in began)


async def _more_positions(request: Request) -> Response:
    if (positions := _offered.get(request.path_params["token"])) is None:
        return Response(status_code=404)
    try:
        query = msgspec.convert(dict(request.query_params), _Query, strict=False)
    except msgspec.ValidationError as error:
        return Response(str(error), 400, media_type="text/plain")
    missing = positions.missing(query.held, query.thumb)
    turns = {
        lane: positions.take_turn(lane, jobs)
        for lane, jobs in missing.items()
        if _may_start(lane, query.held)
    }
    if turns:
        ends = [asyncio.wrap_future(turn) for turn in turns.values()]
        await asyncio.wait(ends, timeout=LONGEST_WAIT, return_when=asyncio.FIRST_COMPLETED)
    elif missing:
        await asyncio.sleep(LONGEST_WAIT)
    answer = {"found": positions.found[query.since :], "complete": not missing}
    if (turn := turns.get(query.held or "")) and turn.description:
        answer["progress"] = f"{turn.description}: {turn.fraction:.0%}"
    return Response(
        msgspec.json.encode(answer), headers={"Cache-Control": "no-store"}, media_type="application/json"
    )


class Picture:
    """An SVG that is served at its address for as long as this object lives."""

    def __init__(self, svg: str) -> None:
        token = secrets.token_urlsafe()
        self.svg, self.address, _pictures[token] = svg, f"pictures/{token}", self


async def _picture(request: Request) -> Response:
    if (picture := _pictures.get(request.path_params["token"])) is None:
        return Response(status_code=404)
    return Response(
        picture.svg, headers={"Cache-Control": "private, max-age=86400"}, media_type="image/svg+xml"
    )


ROUTES = [Route("/positions/{token}", _more_positions), Route("/pictures/{token}", _picture)]
