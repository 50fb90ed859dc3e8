"""The share of definitions that each light language's query finds in a real repository.

The count to compare with uses no grammar: it is the lines that match a pattern for the language's
usual way of defining a function or a type. Such a line is found if a symbol of its name holds it.

Uses are counted as `git grep -w` would: the other lines of code that hold the name of one of up
to 100 seeded definitions. The share is of those that the graph has as a call of that name. The
rest are imports, exports, strings and missed calls, which `callers` lists as mentions.
"""

import contextlib
import random
import re
import subprocess
from collections import defaultdict

from benchmarks.harness import arguments
from callgraph.languages import language_of
from callgraph.parser import ParserPool
from callgraph.sources import Sources
from callgraph.text import split_lines, to_utf8

_SAMPLED_NAMES = 100
# A shorter name is often some variable's too.
_MIN_NAME = 8
_MAX_BYTES = 1_000_000
_COMMENT = re.compile(r"\s*(?:#|//|/\*|\*|--|;|%|!|\"|\(\*)")

# The repository of each language, and a line that defines the name in group 1.
LANGUAGES = {
    "clojure": ("ring-clojure/ring", r"\((?:defn-?|defmacro|defprotocol) (?:\^\S+ )*([^\s^{]+)"),
    "cmake": ("apache/thrift", r"(?i)\s*(?:function|macro|option|add_executable) ?\((\w+)[ )]"),
    "dart": (
        "dart-lang/shelf",
        r"(?:(?:abstract |final )?class |(?:  )?(?:static )?(?:void|bool|int|[A-Z][\w<>?, ]*) "
        r"(?=\w+\())(\w+)",
    ),
    "dockerfile": ("GoogleCloudPlatform/microservices-demo", r"(?i)(?:FROM .* AS|ARG|ENV) (\w+)"),
    "elisp": ("magnars/dash.el", r"\((?:defun|defmacro|defvar|defcustom) ([^\s()]+)"),
    "elixir": ("elixir-plug/plug", r"\s*def(?:p|macrop?)? (?!unquote)(\w+[?!]?)"),
    "elm": ("rtfeldman/elm-spa-example", r"(?:type (?:alias )?|(?=\w+ :))(\w+)"),
    "erlang": ("ninenines/cowboy", r"([a-z]\w*)\("),
    "fish": ("IlanCosman/tide", r"\s*function ([\w-]+)(?:\s|$)"),
    "fortran": (
        "fortran-lang/fpm",
        r"(?i)\s*(?!end)(?:[\w()=]+ +)*?(?:subroutine|function) +(\w+) *(?:\(|$)",
    ),
    "gdscript": ("bitwes/Gut", r"\s*(?:static )?(?:func|class|signal) (\w+)"),
    "gleam": ("gleam-lang/stdlib", r"(?:pub )?(?:opaque )?(?:fn|type|const) (\w+)"),
    "graphql": ("graphql/swapi-graphql", r"(?:type|interface|enum|input|query|fragment) (\w+)"),
    "groovy": (
        "jenkinsci/JenkinsPipelineUnit",
        r"\s*(?:(?:public|private|protected|static|abstract|final) )*"
        r"(?:class |(?:def|void|boolean|int|[A-Z][\w<>, ]*) (?=\w+\(.*\{))(\w+)",
    ),
    "haskell": (
        "koalaman/shellcheck",
        r"(?:data |newtype |type |(?=[a-z][\w']* (?:::|.*= )))([\w']+)",
    ),
    "julia": (
        "JuliaCollections/DataStructures.jl",
        r"(?:\s*(?:function|macro|(?:mutable )?struct) |(?=[\w.!]+\(.*\) = ))"
        r"(?:\w+\.)?([\w!]+)(?![\w.])",
    ),
    "lua": ("lunarmodules/Penlight", r"\s*(?:local )?function +(?:\w+[.:])*(\w+) *\("),
    "make": ("apache/thrift", r"([A-Za-z][\w.-]*) *(?::|[+?]?=)"),
    "nix": ("nix-community/disko", r"\s*(\w+) = (?:\w+: |\{[\w, .]+\}:)"),
    "objc": ("AFNetworking/AFNetworking", r"(?:@implementation |[-+] ?\([^()]*\)(?!.*;))(\w+)"),
    "ocaml": ("ocaml/ocaml-re", r"(?:let (?:rec )?|module (?!type)|type )(?!_\b|nonrec)(\w[\w']*)"),
    "perl": ("plack/Plack", r"\s*sub +(?:\w+::)*(\w+)"),
    "powershell": ("dahlbyk/posh-git", r"(?i)\s*(?:function|class|filter) (?:\w+:)?([\w-]+)"),
    "prisma": ("prisma/prisma-examples", r"(?:model|enum) (\w+)"),
    "proto": ("GoogleCloudPlatform/microservices-demo", r"\s*(?:message|service|enum|rpc) (\w+)"),
    "r": ("r-lib/httr", r"\s*([\w.]+) *<- *function"),
    "racket": ("greghendershott/frog", r"\(define(?:/contract)? \(?([^\s()]+)"),
    "scala": (
        "com-lihaoyi/os-lib",
        r"\s*(?:(?:private|protected|override|final|implicit|case|sealed)\S* )*"
        r"(?:def|class|object|trait) (\w+)",
    ),
    "scss": ("thoughtbot/bourbon", r"\s*@(?:mixin|function) ([\w-]+)"),
    "solidity": (
        "transmissions11/solmate",
        r"\s*(?:abstract )?(?:function|contract|library|event|modifier|struct) (\w+)",
    ),
    "starlark": ("bazelbuild/bazel-skylib", r"def (\w+)"),
    "terraform": (
        "terraform-aws-modules/terraform-aws-eks",
        r'(?:variable|output|module|(?:resource|data) "\w+") "([\w-]+)"',
    ),
    "thrift": ("apache/thrift", r"(?:struct|service|enum|exception|union) (\w+)"),
    "vim": ("tpope/vim-fugitive", r"\s*fu\w*!? +(?:s:)?([\w#]+)\("),
    "zig": ("karlseguin/http.zig", r"\s*(?:pub )?(?:inline )?fn (\w+)"),
}


def read_files(repository, language):
    """Read the files of one language at HEAD."""

    def git(*command):
        return subprocess.check_output(["git", "-C", repository, *command])

    files = {}
    for path in git("ls-tree", "-r", "-z", "--name-only", "HEAD").decode().split("\0"):
        if language_of(path) == language:
            text = to_utf8(git("show", f"HEAD:{path}")) or b""
            if len(text) < _MAX_BYTES and language_of(path, text) == language:
                files[path] = text
    return files


def numbered_lines(files):
    for path, text in files.items():
        for number, line in enumerate(split_lines(text.decode()), 1):
            yield path, number, line


def check_definitions(links, files, pattern):
    """Return the lines that define a name, as those that are found and those that are not."""
    found = []
    missed = []
    for path, number, line in numbered_lines(files):
        if match := re.match(pattern, line):
            nodes = [node for node in links.named(match[1]) if node.path == path]
            is_found = any(node.first_line <= number <= node.end_line for node in nodes)
            (found if is_found else missed).append((path, number, line, match[1]))
    return found, missed


def check_uses(links, files, definitions):
    """Return the other lines that hold a sampled name, as those that are calls and the rest."""
    names = sorted({name for *_, name in definitions if len(name) >= _MIN_NAME})
    sample = random.Random(1).sample(names, min(len(names), _SAMPLED_NAMES))
    defining = {(path, number, name) for path, number, _, name in definitions}
    call_lines = defaultdict(set)
    for name in sample:
        for node in links.named(name):
            call_lines[name].update((link.caller.path, link.line) for link in links.callers(node))
    calls = []
    others = []
    for path, number, line in numbered_lines(files):
        for name in sample:
            if name not in line or _COMMENT.match(line) or (path, number, name) in defining:
                continue
            if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", line.replace("->", " ")):
                is_call = (path, number) in call_lines[name]
                (calls if is_call else others).append((path, number, line, name))
    return calls, others


def share(good, bad):
    total = len(good) + len(bad)
    if not total:
        return "0 | "
    return f"{total:,} | {len(good) / total:.3f}"


def main():
    parser = arguments(__doc__)
    parser.add_argument("languages", nargs="*", default=LANGUAGES)
    parser.add_argument("--repository", help="use this OWNER/NAME for every language")
    parser.add_argument("--show", type=int, default=0, help="print so many misses of each kind")
    options = parser.parse_args()
    print("| Language | Repository | Definitions | Found | Uses | Listed as calls |")
    print("|---|---|---|---|---|---|")
    for language in options.languages:
        repository, pattern = LANGUAGES[language]
        repository = options.repository or repository
        files = read_files(options.repos / repository, language)
        with ParserPool() as parsers, contextlib.closing(Sources(parsers)) as sources:
            sources.update(files)
            links = sources.links()
            found, missed = check_definitions(links, files, pattern)
            calls, others = check_uses(links, files, found)
        print(f"| {language} | {repository} | {share(found, missed)} | {share(calls, others)} |")
        for kind, lines in (("definition", missed), ("use", others)):
            shown = random.Random(1).sample(lines, min(len(lines), options.show))
            for path, number, line, name in shown:
                print(f"    {kind} {name}  {path}:{number}  {line.strip()[:90]}")


if __name__ == "__main__":
    main()
