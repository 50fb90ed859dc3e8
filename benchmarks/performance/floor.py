"""The least that an index must do: parse each source file once, and read the whole log."""

import subprocess
from pathlib import Path

from tree_sitter_language_pack import get_parser

from callgraph.languages import language_of

if __name__ == "__main__":
    parsers = {}
    for path in subprocess.check_output(["git", "ls-files", "-z"], text=True).split("\0"):
        if (language := language_of(path)) and Path(path).is_file():
            if language not in parsers:
                parsers[language] = get_parser(language)
            parsers[language].parse(Path(path).read_bytes())
    subprocess.run(["git", "log", "--raw", "-M", "-z"], stdout=subprocess.DEVNULL, check=True)
