"""What redaction costs and what it hides, in real repositories' files and commit messages.

Repositories that are public hold few live secrets, so read what `--show` lists: it is mostly test
values and false alarms. `--peers` names a Python that has detect-secrets and
kingfisher-secret-scanner. They only scan, with no network, and validate nothing.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import arguments, describe_machine, print_table, scratch_clone
from gitmem.privacy.redact import find_secrets
from tests.privacy.secrets import LOOK_ALIKES, SECRETS

ROOT = Path(__file__).parent.parent
MESSAGES_AT_ONCE = 2000
# Each defines `scan(text)`, which gives the secrets that it finds.
SCANNERS = {
    "gitmem": f"""
sys.path.insert(0, {str(ROOT)!r})
from gitmem.privacy.redact import find_secrets
scan = lambda text: [text[start:end] for start, end, _ in find_secrets(text)]
""",
    "detect-secrets": """
from detect_secrets.core.scan import _process_line_based_plugins
from detect_secrets.settings import default_settings, get_settings
settings = default_settings()
settings.__enter__()
get_settings().disable_filters(
    "detect_secrets.filters.common.is_invalid_file",
    "detect_secrets.filters.common.is_ignored_due_to_verification_policies",
)
def scan(text):
    lines = list(enumerate(text.split("\\n"), 1))
    return [found.secret_value for found in _process_line_based_plugins(lines, "text")]
""",
    "kingfisher": """
from kingfisher_sdk import Scanner
scanner = Scanner()
scan = lambda text: [found.secret for found in scanner.scan(text) if found.visible]
""",
}
TIMED = """
import json, re, sys, time
started = time.process_time()
{scanner}
scan("Fix the token in the parser")
ready = time.process_time()
texts = json.load(open(sys.argv[1]))
loaded = time.process_time()
found = [len(scan(text)) for text in texts]
print(json.dumps([ready - started, time.process_time() - loaded, found]))
"""


def texts_of(scratch):
    """Each text file at HEAD, and the commit messages in batches as the indexer takes them."""
    scratch.git("checkout", "--quiet", "HEAD")
    texts = {}
    for name in scratch.git("ls-files", "-z").split("\0")[:-1]:
        path = scratch.path / name
        if path.is_file() and not path.is_symlink() and b"\0" not in (data := path.read_bytes()):
            texts[name] = data.decode(errors="replace")
    messages = scratch.git("log", "-z", "--format=%B").split("\0")
    for start in range(0, len(messages), MESSAGES_AT_ONCE):
        texts[f"messages {start}"] = "\n".join(messages[start : start + MESSAGES_AT_ONCE])
    return texts


def timed(scratch, python, scanner, texts):
    """CPU seconds to get ready and to scan, and how many secrets it found in each text."""
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(list(texts), file)
        file.flush()
        script = TIMED.format(scanner=SCANNERS[scanner])
        return json.loads(
            scratch.run(
                ["unshare", "--map-root-user", "--net", python, "-c", script, file.name]
            ).output
        )


def show(name, texts):
    for path, text in texts.items():
        for start, end, kind in find_secrets(text):
            before = text[max(start - 40, 0) : start].rpartition("\n")[2].lstrip()
            print(f"{name}/{path}: {kind}: {before}«{text[start:end][:60]!r}»")


def main():
    parser = arguments(__doc__)
    parser.add_argument("names", nargs="+", metavar="OWNER/NAME")
    parser.add_argument("--peers", type=Path, help="a Python with the other scanners")
    parser.add_argument("--show", action="store_true", help="list what gitmem would hide")
    options = parser.parse_args()
    pythons = {"gitmem": sys.executable}
    if options.peers:
        pythons |= dict.fromkeys(SCANNERS.keys() - pythons.keys(), options.peers.absolute())
    rows, planted = [], {}
    for name in options.names:
        with scratch_clone(options.repos, name) as scratch:
            texts = texts_of(scratch)
            megabytes = sum(map(len, texts.values())) / 1e6
            if options.show:
                show(name, texts)
            for scanner, python in sorted(pythons.items()):
                if scanner not in planted:  # first, so that a scanner's own cache is warm after it
                    secrets = timed(scratch, python, scanner, [text for _, text, _ in SECRETS])[2]
                    ready, _, alarms = timed(scratch, python, scanner, LOOK_ALIKES)
                    planted[scanner] = [
                        ready * 1000,
                        sum(map(bool, secrets)),
                        sum(map(bool, alarms)),
                    ]
                _, seconds, found = timed(scratch, python, scanner, texts.values())
                rows.append([name, megabytes, scanner, seconds, sum(found)])
    print(f"{describe_machine()}\n")
    print_table(["Repository", "MB", "Scanner", "CPU s", "Findings"], rows)
    header = ["Scanner", "Ready, ms", f"Planted, of {len(SECRETS)}"]
    print_table(
        [*header, f"Look-alikes flagged, of {len(LOOK_ALIKES)}"],
        [[scanner, *figures] for scanner, figures in planted.items()],
    )


if __name__ == "__main__":
    main()
