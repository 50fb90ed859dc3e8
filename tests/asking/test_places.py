"""Links, stack frames and fields name a line as `path:line` does."""

import subprocess
import sys

import pytest

from gitmem.api import Gitmem, GitmemError, TargetError
from tests.support import screen

NET = "src/shop/net.py"
TILL = "jvm/src/main/java/com/shop/Till.java"


def place(repo, target, folder=""):
    report = Gitmem(repo.path / folder).why(target)
    line = report["line"]
    return report["symbol"]["path"], line["line"], line.get("end_line")


@pytest.mark.parametrize(
    "link",
    [
        "https://github.com/acme/shop/blob/{oid}/dial/dial.go#L11-L12",
        "https://github.com/renamed/elsewhere/blame/{oid}/dial/dial.go?plain=1#L11C2-L12C9",
        "<https://github.com/acme/shop/blob/release/1.x/dial/di%61l.go#L11-L12>",
        "why is https://github.com/acme/shop/blob/refs/heads/release/1.x/dial/dial.go#L11-L12 so?",
        "https://git.example.org/a/src/shop/-/blob/release%2F1.x/dial/dial.go?ref_type=heads#L11-12",
        "https://bitbucket.org/acme/shop/src/{oid}/dial/dial.go#lines-11:12",
        "https://git.example.org/projects/A/repos/shop/browse/dial/dial.go?at={oid}#11-12",
        "https://codeberg.org/acme/shop/src/commit/{oid}/dial/dial.go#L11-L12",
        "https://codeberg.org/acme/shop/src/branch/release/1.x/dial/dial.go#L11-L12",
    ],
)
def test_a_link_is_answered_at_its_commit(shop, link):
    start = shop.commits["start"]
    report = Gitmem(shop.path / "web").why(link.format(oid=start))
    assert (report["at"], report["chosen"]["target"]) == (start, "dial/dial.go:11-12")
    assert report["line"]["commits"] == [start]
    assert "10 * time.Second" in report["line"]["text"]


@pytest.mark.parametrize(
    ("link", "cause"),
    [
        (f"https://github.com/acme/shop/blob/{'ab12' * 10}/decoder.py#L1", "lacks the commit ab12"),
        ("https://github.com/acme/shop/blob/nowhere/decoder.py", "lacks the branch or tag nowhere"),
        ("https://github.com/acme/other/pull/12", "acme/other, which is no remote"),
        ("https://github.com/acme/other/blob/v1.1/decoder.py", "acme/other, which is no remote"),
        ("https://github.com/acme/shop/blob/v1.1/net.py", "no file net.py"),
        ("https://example.org/about", "not to a file"),
    ],
)
def test_a_link_that_cannot_be_followed_says_why(shop, link, cause):
    with pytest.raises(GitmemError, match=cause):
        Gitmem(shop.path).why(link)


@pytest.mark.parametrize(
    ("frame", "path", "line"),
    [
        (f"{NET}#L21", NET, 21),
        (
            '  File "/srv/venv/lib/python3.12/site-packages/shop/net.py", line 21, in read_all',
            NET,
            21,
        ),
        ("File C:\\Users\\Ann Lee\\shop\\src\\shop\\net.py, line 21, in read_all", NET, 21),
        ("/builds/ci/src/shop/net.py:21", NET, 21),
        ("checkout/src/shop/net.py:21", NET, 21),
        ("    at async total (/home/ann/my shop/web/lib/cart.js:2:10)", "web/lib/cart.js", 2),
        ("at total (webpack://app/./web/lib/cart.js?a1b2:2:10)", "web/lib/cart.js", 2),
        ("at file:///C:/my%20shop/web/lib/cart.js:2:10", "web/lib/cart.js", 2),
        ("total@https://localhost:3000/lib/cart.js?t=17:2:10", "web/lib/cart.js", 2),
        (
            "'\t/go/pkg/mod/github.com/acme/shop/v2@v2.1.0/dial/dial.go:12 +0x1d'",
            "dial/dial.go",
            12,
        ),
        ("\tat app//com.shop.Till$1.open(Till.java:5) ~[shop.jar:1.0]", TILL, 5),
        ("from /gems/shop-1.1/lib/shop/order.rb:3:in `ship'", "lib/shop/order.rb", 3),
        (
            "thread 'main' panicked at /c/registry/src/i-6f/core-0.1.0/src/lib.rs:6:5:",
            "core/src/lib.rs",
            6,
        ),
    ],
)
def test_a_frame_names_its_line_whatever_the_machine(shop, frame, path, line):
    assert place(shop, frame, folder="core") == (path, line, None)


TRACEBACK = """Traceback (most recent call last):
  File "/app/decoder.py", line 2, in decode
    return text
  File "/app/src/shop/net.py", line 19, in read_all
    return os.read(descriptor, 64 * 1024)
  File "/usr/lib/python3.12/json/decoder.py", line 1, in decode
    obj, end = self.raw_decode(s)
OSError: no
"""


def test_a_trace_is_answered_for_its_innermost_frame_here(shop):
    assert place(shop, TRACEBACK) == (NET, 19, None)
    node = (
        "TypeError: no\n at x (/a/node_modules/other/lib/cart.js:1:1)\n"
        " at total (/a/web/lib/cart.js:2:3)\n at /a/web/cart.test.js:2:1"
    )
    assert place(shop, node) == ("web/lib/cart.js", 2, None)
    piped = subprocess.run(
        [sys.executable, "-m", "gitmem", "why", "-"],
        input=TRACEBACK.replace("\n", "\r\n").encode("utf-16"),
        cwd=shop.path,
        capture_output=True,
    )
    assert f"this repository: {NET}:19" in piped.stdout.decode()


def test_the_frames_of_others_are_refused(shop):
    for frame in (
        'File "/usr/lib/python3.12/json/decoder.py", line 1, in decode',
        "at org.other.shop.Till.open(Till.java:5)",
    ):
        with pytest.raises(TargetError, match="no frame is in a file of this repository"):
            Gitmem(shop.path).why(frame)


def test_a_frame_of_another_version_is_followed_by_its_code_or_its_function(shop):
    moved = screen(shop, TRACEBACK.replace("line 19", "line 3"))
    assert f"{NET}:19" in moved
    assert "its code is not at line 3 here" in moved
    report = Gitmem(shop.path).why('File "/app/src/shop/net.py", line 300, in read_all')
    assert (report["symbol"]["name"], report["line"]) == ("Reader.read_all", None)
    assert "line 300 is not in read_all" in report["chosen"]["note"]


@pytest.mark.parametrize(
    ("field", "path", "line"),
    [
        ("Dialer.Grace", "dial/dial.go", 5),
        ("dial.Dialer.Address", "dial/dial.go", 6),
        ("dial.go:Address", "dial/dial.go", 6),
        ("Pool::idle", "core/src/lib.rs", 2),
        ("idle", "core/src/lib.rs", 2),
        ("conn->host_name", "core/conn.h", 3),
        ("conn.reused", "core/conn.h", 4),
        ("Cart.coupon", "web/lib/types.ts", 2),
        ("Till.drawer", TILL, 3),
        ("Options.verbose", NET, 9),
        ("Reader.patience", NET, 14),
    ],
)
def test_a_field_is_answered_as_its_line(shop, field, path, line):
    assert place(shop, field) == (path, line, None)


def test_fields_of_one_name_are_offered(shop):
    with pytest.raises(TargetError, match="2 fields are named Address") as error:
        Gitmem(shop.path).why("Address")
    targets = [candidate["target"] for candidate in error.value.candidates]
    assert targets == ["dial/dial.go:6", "web/lib/types.ts:3"]
    with pytest.raises(TargetError, match=r"no symbol Pool\.Address"):
        Gitmem(shop.path).why("Pool.Address")
