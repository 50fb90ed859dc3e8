"""Make GET requests to a forge's API, one at a time.

The token goes to the API's own origin and nowhere else, whatever a redirect or a `Link` says.
"""

import contextlib
import json
import math
from collections.abc import Iterator, Mapping
from time import sleep, time
from typing import Any, NamedTuple, Self

import httpx2

from gitmem import __version__
from gitmem.errors import GitmemError
from gitmem.forge.access import API_VARIABLE, Access
from gitmem.forge.replies import Json, objects
from gitmem.log import log_debug, log_failure
from gitmem.progress import Progress
from gitmem.text import clip, one_line

PAGE_SIZE = 100
# A limit that lifts sooner than this is waited out unasked.
SHORT_WAIT_SECONDS = 130
_SILENCE_SECONDS = 30
_MAX_REPLY_BYTES = 64_000_000
_MAX_REDIRECTS = 5
_MAX_PAGES = 5000
_RETRIES = 3
_FIRST_PAUSE_SECONDS = 1
# For a limit that names no time.
_FIRST_BACKOFF_SECONDS = 60
_LONGEST_LIMIT_SECONDS = 86_400
_PASSING_FAILURES = (500, 502, 503, 504)
_REDIRECTS = (301, 302, 303, 307, 308)

Query = Mapping[str, str | int]


class ForgeError(GitmemError):
    """The forge could not be asked, or gave no usable answer."""


class NotFound(ForgeError):
    """It is not there. A forge says the same of what the token may not see."""


class NotUnderstood(ForgeError):
    """The forge can make nothing of the request, such as an unknown commit or too late a page."""


class Refused(ForgeError):
    """The token is missing, wrong or too weak."""


class RateLimited(ForgeError):
    """The forge takes no more requests before `until`, in Unix seconds."""

    def __init__(self, host: str, until: int) -> None:
        super().__init__(f"{host}'s rate limit is used up; try again later")
        self.until = until


@contextlib.contextmanager
def expecting_api(host: str) -> Iterator[None]:
    """Report a reply that cannot be read as a `ForgeError`."""
    try:
        yield
    except (ValueError, OverflowError, RecursionError, httpx2.InvalidURL) as error:
        log_failure("reading the forge's reply failed", error)
        raise ForgeError(
            f"{host} did not answer as its API should ({clip(str(error), 100)}); "
            f"check the remote's URL, or set {API_VARIABLE} to the API's address"
        ) from None


class Page(NamedTuple):
    """A reply. `data` is None if the ETag that was sent still holds."""

    data: Any
    etag: str = ""
    # The address of the next page, and the number of the last, if the forge gives them.
    next: str = ""
    last: int = 0

    @property
    def next_query(self) -> dict[str, str]:
        """Return what asks for the next page. Unlike its address, this is good for a later run."""
        return dict(httpx2.URL(self.next).params)

    @property
    def items(self) -> list[Json]:
        """Return the objects of a list."""
        return objects(self.data)

    @property
    def item(self) -> Json:
        if not isinstance(self.data, dict):
            raise ValueError("an object was expected")
        return self.data


class _Reply(NamedTuple):
    response: httpx2.Response
    body: str


class Client:
    """Asks one project's API. Paths start from the project's own address."""

    def __init__(
        self,
        access: Access,
        progress: Progress,
        *,
        max_wait: float = SHORT_WAIT_SECONDS,
        retries: int = _RETRIES,
    ) -> None:
        """A rate limit that lasts over `max_wait` seconds raises `RateLimited`."""
        self.access = access
        self.requests = 0
        self._progress = progress
        self._max_wait = max_wait
        self._retries = retries
        self._base = access.project_api
        self._origin = httpx2.URL(self._base)
        self._http = httpx2.Client(
            headers={"User-Agent": f"gitmem/{__version__}", **access.headers},
            timeout=_SILENCE_SECONDS,
            # A proxy would be sent the token in the clear.
            trust_env=self._origin.scheme == "https",
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def get(self, path: str, query: Query | None = None, *, etag: str = "") -> Page:
        reply = self._follow(httpx2.URL(self._base + path, params=query), etag)
        page = self._read(reply)
        # A renamed project would otherwise cost two requests each time. A path with a number in it
        # proves nothing, since one issue can move alone.
        final = reply.response.url.copy_with(query=None)
        has_number = any(character.isdigit() for character in path)
        if path and not has_number and self._is_own(final) and str(final).endswith(path):
            self._base = str(final).removesuffix(path)
        return page

    def _get_next(self, url: str) -> Page:
        try:
            return self._read(self._follow(httpx2.URL(url), ""))
        except NotFound as error:  # a missing page does not mean that the whole list is gone
            raise ForgeError(str(error)) from None

    def pages(self, path: str, query: Query | None = None) -> Iterator[Page]:
        """Yield each page of a list, from the one that the query asks for."""
        page = self.get(path, {"per_page": PAGE_SIZE, **(query or {})})
        followed: set[str] = set()
        while True:
            yield page
            if not page.next:
                return
            if page.next in followed or len(followed) == _MAX_PAGES:
                raise ForgeError(f"{self.access.host}'s pages of {path} never end; try again later")
            followed.add(page.next)
            page = self._get_next(page.next)

    def items(self, path: str) -> list[Json]:
        """Return all of a short list, such as one discussion's comments."""
        return [item for page in self.pages(path) for item in page.items]

    def _is_own(self, url: httpx2.URL) -> bool:
        own = self._origin
        return (url.scheme, url.host, url.port) == (own.scheme, own.host, own.port)

    def _follow(self, url: httpx2.URL, etag: str) -> _Reply:
        """Get an address, and those that it redirects to."""
        for _ in range(_MAX_REDIRECTS + 1):
            if url.scheme not in ("https", self._origin.scheme):
                raise ForgeError(f"{self.access.host} points to an address that is not HTTPS")
            reply = self._send_patiently(url, etag)
            location = reply.response.headers.get("location")
            if reply.response.status_code not in _REDIRECTS or not location:
                return reply
            url = url.join(location)
        raise ForgeError(f"{self.access.host} redirects in a circle; try again later")

    def _send_patiently(self, url: httpx2.URL, etag: str) -> _Reply:
        """Send a request, and again after a passing failure or a rate limit."""
        failures = limits = 0
        while True:
            try:
                reply = self._send(url, etag)
            except httpx2.RequestError as error:
                if failures == self._retries:
                    raise ForgeError(self._describe_failure(url, error)) from None
            else:
                seconds = _seconds_limited(reply, limits)
                if seconds is not None:
                    self._wait_out(seconds, is_last_try=limits > self._retries)
                    limits += 1
                    continue
                if reply.response.status_code not in _PASSING_FAILURES or failures == self._retries:
                    return reply
            sleep(_FIRST_PAUSE_SECONDS * 2**failures)
            failures += 1

    def _wait_out(self, seconds: int, *, is_last_try: bool) -> None:
        if seconds > self._max_wait or is_last_try:
            raise RateLimited(self.access.host, int(time()) + seconds)
        self._progress.say(f"{self.access.host} limits the rate; waiting {seconds:,} s")
        sleep(seconds)

    def _send(self, url: httpx2.URL, etag: str) -> _Reply:
        headers = {}
        if self._is_own(url):
            headers.update(self.access.token_header)
        if etag:
            headers["If-None-Match"] = etag
        # Cookies ignore ports and reach sibling hosts, and one may stand for the token.
        self._http.cookies.clear()
        self.requests += 1
        body = bytearray()
        with self._http.stream("GET", url, headers=headers) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > _MAX_REPLY_BYTES:
                    raise ForgeError(f"{url.host} sent a reply of over {_MAX_REPLY_BYTES:,} bytes")
        log_debug(self.access.without_token(f"GET {url.host}{url.path}: {response.status_code}"))
        return _Reply(response, self.access.without_token(body.decode(errors="replace")))

    def _read(self, reply: _Reply) -> Page:
        response = reply.response
        if response.status_code == 304 and "If-None-Match" in response.request.headers:
            return Page(None)
        if response.status_code != 200:
            raise self._refusal(reply)
        data = json.loads(reply.body)
        if data is None:
            raise ValueError("the reply is empty")
        links = {name: response.url.join(link["url"]) for name, link in response.links.items()}
        last = ""
        if "last" in links:
            last = links["last"].params.get("page", "")
        return Page(
            data,
            etag=response.headers.get("etag", ""),
            next=self.access.without_token(str(links.get("next", ""))),
            last=int(last or 0),
        )

    def _refusal(self, reply: _Reply) -> ForgeError:
        url, status = reply.response.url, reply.response.status_code
        cause = self.access.without_token(f"{url.host} answered {status} for {url.path}")
        if detail := _message_in(reply.body):
            cause += f" ({detail})"
        if not self._is_own(url):  # it got no token, so it cannot tell what is gone
            return ForgeError(f"{cause}; if the project has moved there, change the remote's URL")
        if status in (404, 410):
            return NotFound(f"{cause}; check the remote's URL, and {self.access.token_advice}")
        if status in (401, 403):
            return Refused(f"{cause}; {self.access.token_advice}")
        if status in (409, 422):
            return NotUnderstood(f"{cause}; try again later")
        return ForgeError(f"{cause}; try again later")

    def _describe_failure(self, url: httpx2.URL, error: Exception) -> str:
        cause = self.access.without_token(str(error) or type(error).__name__)
        remedy = "check the network, and try again"
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            remedy = "SSL_CERT_FILE can name your authority"
        return f"cannot reach {url.host}: {cause}; {remedy}"


def _seconds_limited(reply: _Reply, earlier_limits: int) -> int | None:
    """Return how long a rate limit says to wait, or None if the reply is no rate limit."""
    status, headers = reply.response.status_code, reply.response.headers
    if status not in (403, 429):
        return None
    # GitLab's headers lack the "x-".
    remaining = headers.get("x-ratelimit-remaining") or headers.get("ratelimit-remaining")
    reset = headers.get("x-ratelimit-reset") or headers.get("ratelimit-reset", "")
    if headers.get("retry-after", "").isdecimal():
        seconds = int(headers["retry-after"])
    elif remaining == "0" and reset.isdecimal():
        seconds = max(int(reset) - math.floor(time()), 0) + 1
    elif status == 429 or "rate limit" in reply.body.lower():
        seconds = _FIRST_BACKOFF_SECONDS * 2**earlier_limits
    else:
        return None
    return min(seconds, _LONGEST_LIMIT_SECONDS)


def _message_in(body: str) -> str:
    """Return what an error's reply says, or "" if it is not the API's JSON."""
    try:
        return clip(one_line(json.loads(body)["message"]), 200)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return ""
