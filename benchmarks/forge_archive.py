"""Serve a project's archived issues and pull requests on loopback, as GitHub's API would.

    python -m benchmarks.forge_archive --repos DIR

prints the address to put in GITMEM_FORGE_API, and serves until it is interrupted. The archive is
bitcoin-data/github-metadata-backup-bitcoin-core-secp256k1. It has no licence: commit none of it.
"""

import json
import subprocess
import sys
import threading

from benchmarks.harness import arguments
from fixtures.forges.github import GitHubServer

PROJECT = "bitcoin-core/secp256k1"
ARCHIVE = "bitcoin-data/github-metadata-backup-bitcoin-core-secp256k1"


def serve_archive(repos):
    """Return a running server. Use it in a `with` statement."""
    server = GitHubServer(PROJECT)
    for record in _records(repos / ARCHIVE):
        _add(server, record)
    return server


def _records(archive):
    def git(*words, **options):
        return subprocess.run(["git", "-C", archive, *words], capture_output=True, **options).stdout

    blobs = git("ls-tree", "-r", "--object-only", "HEAD", "issues", "pulls")
    output = git("cat-file", "--batch", input=blobs)
    start = 0
    while start < len(output):
        end = output.index(b"\n", start)
        header = output[start:end].decode().split()
        start = end + 1
        if header[1] == "missing":
            print(f"the archive lacks {header[0]}", file=sys.stderr)
            continue
        size = int(header[2])
        yield json.loads(output[start : start + size])
        start += size + 1


def _add(server, record):
    """Undo the archive's own layout: one file for each number, with the timeline as `events`."""
    item = record[record["type"]]
    number = item["number"]
    server.issues[number] = item
    if record["type"] == "pull":
        server.pulls[number] = item
        as_issue = {key: value for key, value in item.items() if key not in _ONLY_OF_PULLS}
        as_issue["pull_request"] = {"url": item["url"], "merged_at": item.get("merged_at")}
        server.issues[number] = as_issue
        server.line_comments[number] = [
            {**comment, "pull_request_url": item["url"]} for comment in record["comments"]
        ]
    for event in record["events"]:
        if event["event"] == "commented":
            server.comments[number].append(event)
        elif event["event"] == "reviewed":
            server.reviews[number].append(event)
        elif event["event"] == "committed":
            server.commits[number].append({"sha": event["sha"], "commit": event})
            server.pulls_of_commit[event["sha"]].append(number)
        elif event["event"] == "merged":
            server.pulls_of_commit[event["commit_id"]].append(number)


_ONLY_OF_PULLS = ("head", "base", "merged", "merged_at", "merge_commit_sha")


def main():
    options = arguments(__doc__).parse_args()
    with serve_archive(options.repos) as server:
        server.allowance = 10**9
        print(server.url, flush=True)
        threading.Event().wait()


if __name__ == "__main__":
    main()
