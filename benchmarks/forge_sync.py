"""What `forge sync` costs for bitcoin-core/secp256k1, whose archive is served on loopback.

The server allows 1,000 requests, as GitHub does for an Actions token in an hour. What was stored
is compared with the archive, and each commit's pull request with the archive's timelines.
"""

import json
import re
from contextlib import closing

from benchmarks.forge_archive import PROJECT, serve_archive
from benchmarks.harness import GITMEM, arguments, describe_machine, print_table, scratch_clone
from gitmem.forge.store import Discussions
from gitmem.store.facts import Facts


def sync(clone, server, name, allowance=1000):
    server.requests.clear()
    server.allowance = allowance
    cost = clone.run([*GITMEM, "forge", "sync", "--json"], GITMEM_FORGE_API=server.url)
    report = json.loads(cost.output)
    stored = [report[field] for field in ("pulls", "issues", "comments", "complete")]
    return [name, len(server.requests), *stored, cost.cpu]


def compare(clone, server):
    (path,) = clone.path.glob(".git/gitmem/cache/*/facts.sqlite")
    commits = clone.git("rev-list", "HEAD").split()
    with closing(Facts(str(path))) as facts:
        discussions = Discussions(facts)
        labels = discussions.labels_of_commits(commits)
        stored = {
            each.id for number in server.issues for each in discussions.comments(f"#{number}")
        }
    merged = {number for number, pull in server.pulls.items() if pull.get("merged_at")}
    reviews = [server.reviews[number] for number in merged]
    lists = [*server.comments.values(), *server.line_comments.values(), *reviews]
    wanted = {each["id"] for items in lists for each in items if (each.get("body") or "").strip()}
    print(f"Comments stored: {len(stored & wanted):,} of {len(wanted):,}")

    recorded = {
        commit: {f"#{number}" for number in merged.intersection(server.pulls_of_commit[commit])}
        for commit in commits
    }
    tied = [commit for commit in commits if recorded[commit]]
    right = [commit for commit in tied if recorded[commit] & set(labels.get(commit, ()))]
    # For some merges that were made by hand, the timeline has the branch but not the merge.
    subjects = dict(line.split(" ", 1) for line in clone.git("log", "--format=%H %s").splitlines())
    other = [
        commit
        for commit in labels
        if set(labels[commit]) - recorded[commit] - set(re.findall(r"#\d+", subjects[commit]))
    ]
    print(f"Commits tied to the pull request on record: {len(right):,} of {len(tied):,}")
    print(f"Commits tied to one that neither the record nor their subject names: {len(other):,}")
    print(f"The facts take {path.stat().st_size / 1e6:.0f} MB\n")


def hand_over(clone, teammate):
    pack = clone.home / "discussions.pack"
    built = clone.run([*GITMEM, "pack", "build", "--json", "--discussions", "-o", pack])
    (part,) = (each for each in json.loads(built.output)["parts"] if each["name"] == "discussions")
    loading = teammate.run([*GITMEM, "pack", "load", pack])
    print(f"They add {part['bytes'] / 1e6:.1f} MB to a pack, which loads in {loading.cpu:.1f} s\n")


def fresh_clone(repos):
    return scratch_clone(repos, PROJECT, "HEAD")


def main():
    repos = arguments(__doc__).parse_args().repos
    print(describe_machine())
    remote = ("remote", "set-url", "origin", f"https://github.com/{PROJECT}")
    with serve_archive(repos) as server:
        with fresh_clone(repos) as clone:
            clone.git(*remote)
            rows = [sync(clone, server, "First"), sync(clone, server, "Second")]
            compare(clone, server)
            # The worst case: the oldest comment goes, and its discussion shows no change.
            oldest = min(number for number, items in server.comments.items() if items)
            del server.comments[oldest][0]
            rows.append(sync(clone, server, "After the oldest comment is deleted"))
            with fresh_clone(repos) as teammate:
                teammate.git(*remote)
                hand_over(clone, teammate)
                rows.append(sync(teammate, server, "First, after loading a pack"))
        with fresh_clone(repos) as clone:
            clone.git(*remote)
            rows.append(sync(clone, server, "First, with no token", allowance=60))
    header = ["Sync", "Requests", "Pull requests", "Issues", "Comments", "Complete", "CPU s"]
    print_table(header, rows)


if __name__ == "__main__":
    main()
