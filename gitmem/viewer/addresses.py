"""The viewer's addresses. People bookmark them, so they are kept from release to release."""

from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlencode

ALL_REPOSITORIES = "all"
_MAX_PAGE = 100_000


class Address(NamedTuple):
    # The first part of the path, and all that follows it.
    route: str
    subject: str
    query: dict[str, str]

    @classmethod
    def of(cls, url: str) -> "Address":
        path, _, query = url.partition("#")[0].partition("?")
        route, _, subject = path.removeprefix("/").partition("/")
        return cls(route, unquote(subject, errors="surrogateescape"), dict(parse_qsl(query)))

    @property
    def page(self) -> int:
        """The number of the page that is asked for, from 1."""
        return min(max(self._number("page"), 1), _MAX_PAGE)

    @property
    def row(self) -> int:
        """How many rows of a diff are to be skipped."""
        return self._number("row")

    @property
    def file(self) -> int:
        """The number of the one file of a commit that is asked for, from 1, or else 0."""
        return self._number("file")

    def _number(self, parameter: str) -> int:
        typed = self.query.get(parameter, "")[:9]
        return int(typed) if typed.isdecimal() else 0


class Links(NamedTuple):
    """Addresses within one repository: the viewer's own, unless `repo` is another's key."""

    repo: str = ""

    def overview(self) -> str:
        return self._url("/")

    def search(self, **query: object) -> str:
        return self._url("/search", **query)

    def memories(self, **query: object) -> str:
        return self._url("/memories", **query)

    def show(self, record_id: str, line: int | None = None, **query: object) -> str:
        return self._url(f"/show/{_quote(record_id, '')}", **query) + _fragment(line)

    def why(self, path: str = "", name: str = "", line: int | None = None, **query: object) -> str:
        target = _quote(path, "/")
        if name:
            # A slash in a test's title must not let a browser shorten the path.
            target += ":" + _quote(name, "")
        return self._url(f"/why/{target}", **query) + _fragment(line)

    def target(self, target: str, **query: object) -> str:
        """Return the address of a target, as the API or a user wrote it."""
        path, _, name = target.partition(":")
        return self.why(path, name, None, **query)

    def _url(self, path: str, **query: object) -> str:
        """Write an address in its one spelling: parameters sorted, and none at its default."""
        parameters = {"repo": self.repo, **query}
        if parameters.get("page") == 1:
            del parameters["page"]
        given = [(key, value) for key, value in sorted(parameters.items()) if value]
        if not given:
            return path
        return f"{path}?{urlencode(given, errors='replace')}"


def _quote(text: str, safe: str) -> str:
    return quote(text, safe=safe, errors="surrogateescape")


def _fragment(line: int | None) -> str:
    return f"#L{line}" if line else ""
