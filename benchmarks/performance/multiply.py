"""Generate a repository that is so many times a real one, in files and in commits.

Each copy replays the whole history, merges and renames included, in a folder of its own. A last
commit then gives it its own package name, so that no two copies share a blob or call each other.
"""

import re
import subprocess

_DATA = re.compile(rb"^data (\d+)\n", re.MULTILINE)
_BRANCH = b"refs/heads/multiplied"


def multiply(scratch, package, times):
    """From the commit that `scratch` has checked out. It ends with the new tip checked out."""
    commits = list(_history(scratch))
    files = list(_text_files(scratch))
    marks = len(commits) + 1
    command = ["git", "fast-import", "--quiet"]
    options = {"cwd": scratch.path, "env": scratch.environment, "stdin": subprocess.PIPE}
    with subprocess.Popen(command, **options) as importer:
        for copy in range(times):
            name = b"%s%d" % (package.encode(), copy)
            for commit in commits:
                importer.stdin.write(_replayed(*commit, name, copy * marks))
            importer.stdin.write(_renaming(files, package.encode(), name, (copy + 1) * marks))
    if importer.returncode:
        raise RuntimeError("git fast-import failed")
    scratch.git("checkout", "--quiet", "multiplied")
    # What fast-import writes is far slower to read than what a clone holds.
    scratch.git("repack", "--quiet", "-a", "-d", "-l", "-f")


def _git(scratch, *arguments, stdin=None):
    options = {"cwd": scratch.path, "env": scratch.environment, "input": stdin}
    return subprocess.check_output(["git", *arguments], **options)


def _history(scratch):
    """Each commit's number, its people, its message, its parents and its changes."""
    listed = _git(scratch, "rev-list", "--objects", "--missing=print", "--quiet", "HEAD")
    missing = set(listed.replace(b"?", b"").split())
    stream, at = _git(scratch, "fast-export", "--no-data", "--reencode=yes", "HEAD"), 0
    while data := _DATA.search(stream, at):
        head = stream[at : data.start()].split(b"\n")
        end = data.end() + int(data[1])
        at = end if stream.startswith(b"\n", end) else stream.index(b"\n\n", end)
        lines = [line.split(b" ", 3) for line in stream[end:at].split(b"\n")]
        yield (
            next(int(line[6:]) for line in head if line.startswith(b"mark :")),
            b"".join(line + b"\n" for line in head if line.startswith((b"author", b"committer"))),
            stream[data.end() : end],
            [int(words[1][1:]) for words in lines if words[0] in (b"from", b"merge")],
            [w for w in lines if w[0] == b"D" or (w[0] == b"M" and w[2] not in missing)],
        )


def _commit(mark, people, message, parents):
    links = zip([b"from", *[b"merge"] * len(parents)], parents, strict=False)
    lines = b"".join(b"%s :%d\n" % link for link in links)
    head = b"commit %s\nmark :%d\n%s" % (_BRANCH, mark, people)
    return b"%sdata %d\n%s\n%s" % (head, len(message), message, lines)


def _within(folder, path):
    return b'"%s/%s' % (folder, path[1:]) if path.startswith(b'"') else b"%s/%s" % (folder, path)


def _replayed(mark, people, message, parents, changes, name, offset):
    # A copy's roots follow the copy before.
    parents = [offset + each for each in parents] or [offset] * bool(offset)
    lines = [
        b"D %s\n" % _within(name, b" ".join(words[1:]))
        if words[0] == b"D"
        else b"M %s %s %s\n" % (words[1], words[2], _within(name, words[3]))
        for words in changes
    ]
    start = b"" if parents else b"reset %s\n" % _BRANCH
    message = b"%s\n\nIn %s.\n" % (message.rstrip(), name)
    return start + _commit(offset + mark, people, message, parents) + b"".join(lines) + b"\n"


def _text_files(scratch):
    for path in _git(scratch, "grep", "-z", "-I", "-l", "").split(b"\0")[:-1]:
        yield path, (scratch.path / path.decode()).read_bytes()


def _renaming(files, package, name, mark):
    people = b"committer Benchmark <benchmark@example.invalid> 1800000000 +0000\n"
    parts = [_commit(mark, people, b"Rename the package to " + name, [mark - 1])]
    parts.append(b"R %s/%s %s/%s\n" % (name, package, name, name))
    for path, text in files:
        path = re.sub(rb"^%s/" % package, name + b"/", path)
        text = text.replace(package, name) + b"\n# %s\n" % name
        parts.append(b"M 100644 inline %s/%s\ndata %d\n%s\n" % (name, path, len(text), text))
    return b"".join(parts)
