r"""The table of forges: how each is recognised, what it writes when it merges, and its links.

No other module knows these shapes. Patterns are compiled on first use, since hooks load this one.

A pattern for a merge has the group `number`, and may have `title`, `branch`, `fork` (whose branch
it is), `project` and `url`. One that starts with `\A` reads the subject, and others a trailer.

A pattern for a page matches the path of a link. It has the group `project`, and one of `pull`,
`issue`, `commit`, `file` (a revision and then a path) and `path` (the query has the revision).
"""

from typing import NamedTuple


class Kind(NamedTuple):
    """One row. A pattern that is empty matches nothing."""

    # As the setting `forge.hosts` has it.
    name: str

    # Links, in which `home` is `site/project`. One that is empty is never made.
    pull: str
    commit: str = ""
    issue: str = ""
    # On the default branch.
    file: str = ""
    # What stands before the number of a pull request.
    sign: str = "#"
    # Whether one series numbers both issues and pull requests.
    shares_numbers: bool = False

    # The hosts that its makers run.
    public_hosts: str = ""
    # What gives it away in a company's remote, which is written `host:port/path`.
    remote_sign: str = ""
    # Ways to rewrite a remote's `host/path` as `site project`. The first that matches is used.
    homes: tuple[tuple[str, str], ...] = ((r"([^/]+)/(.+)", r"\1 \2"),)

    merges: tuple[str, ...] = ()
    # The lines of a message that it writes, and that are no one's words.
    boilerplate: str = ""
    # A line that it writes, whose numbers are surely its own issues.
    issue_list: str = ""
    pages: tuple[str, ...] = ()


_NUMBER = r"(?P<number>\d{1,9})\b"
# The start of a page's path on most forges. It cannot tell where a longer project's path ends.
OWNER_AND_NAME = r"/(?P<project>[^/]+/.+?)"
_GITLAB_PAGES = (
    r"/(?:merge_requests/(?P<pull>.+)|(?:issues|work_items)/(?P<issue>.+)"
    r"|commits?/(?P<commit>[^/]+)|(?:blob|blame|tree|raw|edit|commits)/(?P<file>.+))"
)

GITHUB = Kind(
    "github",
    pull="{home}/pull/{number}",
    commit="{home}/commit/{commit}",
    issue="{home}/issues/{number}",
    file="{home}/blob/HEAD/{path}",
    shares_numbers=True,
    public_hosts=r"github\.com|[\w-]+\.ghe\.com",
    remote_sign=r"(?:[^/]*\.)?github\b",
    merges=(
        rf"\AMerged? (?:pull request|PR) #{_NUMBER}(?! in \S+ from )"
        r"(?: from (?P<fork>[^/\s]+)[/:](?P<branch>\S+))?",
        # These are written by merge bots and scripts.
        rf"\A(?:Auto merge of|Rollup merge of|Merge) (?P<project>[\w.-]+/[\w.-]+)?#{_NUMBER}",
        rf"^(?i:PR-URL|Pull[- ]Request(?: resolved)?): (?P<url>https?://\S*[#/]{_NUMBER})",
        rf"^(?i:PR-URL|Pull[- ]Request(?: resolved)?): (?P<project>[\w.-]+/[\w.-]+)?#{_NUMBER}",
    ),
    boilerplate=r"Pull Request resolved: \S.*",
    pages=(
        rf"{OWNER_AND_NAME}/(?:pull/(?P<pull>.+)|issues/(?P<issue>.+)|commits?/(?P<commit>[^/]+)"
        r"|(?:blob|blame|tree|raw|edit|commits)/(?P<file>.+))",
    ),
)

GITLAB = Kind(
    "gitlab",
    pull="{home}/-/merge_requests/{number}",
    commit="{home}/-/commit/{commit}",
    issue="{home}/-/issues/{number}",
    file="{home}/-/blob/HEAD/{path}",
    sign="!",
    public_hosts=r"gitlab\.com",
    remote_sign=r"(?:[^/]*\.)?gitlab\b",
    merges=(
        rf"^(?i:See merge request|Part-of:) <?(?P<url>https?://\S+/merge_requests/{_NUMBER})",
        rf"^(?i:See merge request) (?P<project>[\w./-]+)?!{_NUMBER}",
    ),
    boilerplate=r"See merge request \S+",
    pages=(rf"/(?P<project>.+?)/-{_GITLAB_PAGES}", OWNER_AND_NAME + _GITLAB_PAGES),
)

BITBUCKET = Kind(
    "bitbucket",
    pull="{home}/pull-requests/{number}",
    commit="{home}/commits/{commit}",
    issue="{home}/issues/{number}",
    file="{home}/src/HEAD/{path}",
    public_hosts=r"bitbucket\.org",
    merges=(rf"\AMerged in (?P<branch>\S+) \(pull request #{_NUMBER}\)",),
    pages=(rf"{OWNER_AND_NAME}/(?:pull-requests/(?P<pull>.+)|(?:src|annotate)/(?P<file>.+))",),
)

# Also called Data Center. It has no issues.
BITBUCKET_SERVER = Kind(
    "bitbucket-server",
    pull="{home}/pull-requests/{number}",
    commit="{home}/commits/{commit}",
    # kernel.org has "/pub/scm/" too.
    remote_sign=r"(?:[^/]*\.)?bitbucket\b|[^/]*:7999/|.*(?<!/pub)/scm/[^/]+/[^/]+$",
    homes=(
        (r"(.+?)/(?:scm/)?~([^/]+)/([^/]+)", r"\1 users/\2/repos/\3"),
        (r"(.+?)/(?:scm/)?([^/]+)/([^/]+)", r"\1 projects/\2/repos/\3"),
    ),
    merges=(
        rf"\AMerge pull request #{_NUMBER} in (?P<project>\S+) from (?P<branch>\S+) to ",
        rf"\APull request #?{_NUMBER}: (?P<title>.*)"
        r"(?:\n\nMerge in (?P<project>\S+) from (?P<branch>\S+) to )?",
    ),
    boilerplate=r"Merge in \S+ from \S+ to \S+",
    pages=(
        r"(?:/[^/]+)?/(?:projects|users)/(?P<project>[^/]+/repos/[^/]+)"
        r"/(?:pull-requests/(?P<pull>.+)|commits/(?P<commit>[^/]+)|(?:browse|raw)/(?P<path>.+))",
    ),
)

# Its `site` takes in the organization and the team's project, which is what work items belong to.
AZURE = Kind(
    "azure",
    pull="{home}/pullrequest/{number}",
    commit="{home}/commit/{commit}",
    issue="{site}/_workitems/edit/{number}",
    sign="!",
    public_hosts=r"dev\.azure\.com|[\w-]+\.visualstudio\.com",
    remote_sign=r".*/_git/",
    homes=(
        (r"vs-ssh\.([^/]+)/v3/([^/]+)/([^/]+)/([^/]+)", r"\2.\1/\3 _git/\4"),
        (r"([^/]+)/v3/([^/]+/[^/]+)/([^/]+)", r"\1/\2 _git/\3"),
        (r"(.+)/_git/(?:_optimized/|_full/)?([^/]+)", r"\1 _git/\2"),
    ),
    merges=(
        rf"\AMerged PR {_NUMBER}: (?P<title>.*)",
        rf"\AMerge pull request {_NUMBER} from (?P<branch>\S+) into ",
    ),
    boilerplate=r"Related work items: #.*",
    issue_list=r"Related work items: #.*",
    pages=(
        r".*/_git/(?P<project>[^/]+)"
        r"(?:/pullrequest/(?P<pull>.+)|/commit/(?P<commit>[^/]+)|(?P<path>))",
        r".*/_workitems/edit/(?P<project>)(?P<issue>.+)",
    ),
)

# Forgejo, which Codeberg runs, is a fork of it with the same shapes.
GITEA = Kind(
    "gitea",
    pull="{home}/pulls/{number}",
    commit="{home}/commit/{commit}",
    issue="{home}/issues/{number}",
    file="{home}/src/branch/HEAD/{path}",
    shares_numbers=True,
    public_hosts=r"codeberg\.org|gitea\.com",
    remote_sign=r"(?:[^/]*\.)?(?:gitea|forgejo)\b",
    merges=(
        rf"\AMerge pull request '(?P<title>.*)' \([#!]{_NUMBER}\)"
        r" from (?:(?P<fork>[^/:\s]++)[^:\s]*+:)?(?P<branch>\S+) into ",
        rf"^Reviewed-on: (?P<url>https?://\S+/pulls/{_NUMBER})",
    ),
    pages=(rf"{OWNER_AND_NAME}/(?:pulls/(?P<pull>.+)|src/(?P<file>.+))",),
)

# It calls a pull request a change, and numbers those of all its projects in one series.
GERRIT = Kind(
    "gerrit",
    pull="{site}/c/{number}",
    commit="{site}/q/{commit}",
    sign="!",
    public_hosts=r"[\w-]+\.googlesource\.com|(?:[\w-]+\.)?gerrithub\.io",
    remote_sign=r"(?:[^/]*\.)?gerrit\b|[^/]*:29418/",
    homes=(
        (r"([\w-]+?)(?:-review)?(\.googlesource\.com)/(?:a/)?(.+)", r"\1-review\2 \3"),
        # It is often served under a path, and "a/" asks for a login.
        (r"([^/]+(?:/r|/gerrit)?)/(?:a/)?(.+)", r"\1 \2"),
    ),
    merges=(rf"^Reviewed-on: (?P<url>https?://\S+(?<!/pulls)(?<!/pull)/{_NUMBER})/?$",),
    pages=(
        r"(?:/[^/]+)?/c/(?P<project>.+?)/\+/(?P<pull>.+)",
        # These are the pages of Gitiles, its browser for code.
        r"/(?P<project>.+?)/\+(?:blame|log)?/(?:(?P<commit>[^/^]+)(?:\^!)?|(?P<file>.+))",
    ),
)

KINDS = {
    kind.name: kind for kind in (GITHUB, GITLAB, BITBUCKET, BITBUCKET_SERVER, AZURE, GITEA, GERRIT)
}

BOILERPLATE = "|".join(kind.boilerplate for kind in KINDS.values() if kind.boilerplate)
# The word before the number in a link to a project's pull request, and the sign of its label.
PULL_PAGES = {
    kind.pull.split("/")[-2]: kind.sign for kind in KINDS.values() if "{home}" in kind.pull
}
