"""Six real questions: from the bare symbol, is the key commit on the default screen?

The questions are model-written, and their answers were checked with git.
"""

from benchmarks.harness import GITMEM, arguments, logged_commits, print_table, scratch_clone

# For each repository and commit: a symbol, its key commit, and words of the recorded reason.
QUESTIONS = {
    ("encode/httpx", "ae1b9f66"): [
        ("_is_https_redirect", "4401d55e", "Preserve `Authorization` header for redirects"),
        ("primitive_value_to_str", "bddd774c", "accidentally included stricter type checking"),
        ("_redirect_headers", "5aca0c01", "cookies behavior on redirect requests"),
    ],
    ("pallets/flask", "2ac89889"): [
        ("trap_http_exception", "b573a869", "to continue working as expected"),
        ("get_root_path", "10b0d6b3", "Many libraries use it"),
        ("_lazy_sha1", "db461112", "may not be available in FIPS builds"),
    ],
}


def main():
    repos = arguments(__doc__).parse_args().repos
    rows = []
    for (name, commit), questions in QUESTIONS.items():
        with scratch_clone(repos, name, commit) as scratch:
            for symbol, key, reason in questions:
                screen = scratch.run([*GITMEM, "why", symbol]).output
                place = scratch.why(symbol)["symbol"]
                span = place["path"], place["start_line"], place["end_line"]
                listed = logged_commits(scratch.log_l(*span))
                plain = scratch.git("log", "-L{1},{2}:{0}".format(*span))
                found = [key in screen, reason in screen, any(c.startswith(key) for c in listed)]
                ours, quoted, theirs = ("yes" if each else "no" for each in found)
                rows.append([symbol, ours, quoted, len(screen), theirs, len(plain)])
    header = ["Symbol", "Key commit shown", "Reason quoted", "Characters"]
    print_table([*header, "`git log -L` lists it", "Its characters"], rows)


if __name__ == "__main__":
    main()
