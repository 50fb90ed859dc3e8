"""A notebook is its cells, on the lines that they have in the file."""

import json

import pytest

from callgraph.text import source_text
from gitmem.api import Gitmem
from tests.memory.support import files_holding, remember, verdict
from tests.support import found, history

CHURN = "def plot_churn(rows):\n    kept = drop_refunds(rows)\n    return kept[:10]\n"
SALES = {"sales.py": "def drop_refunds(rows):\n    return rows\n"}


def cell(source, output="", kind="code"):
    fields = {"cell_type": kind, "metadata": {}, "source": source.splitlines(keepends=True)}
    if kind == "code":
        outputs = [{"output_type": "stream", "text": output.splitlines(keepends=True)}]
        fields |= {"execution_count": len(output), "outputs": outputs}
    return fields


def notebook(*cells, language="python", indent=1):
    metadata = {"kernelspec": {"language": language}}
    document = {"cells": cells, "metadata": metadata, "nbformat": 4}
    return json.dumps(document, indent=indent, sort_keys=True) + "\n"


def report(code=CHURN, output=""):
    return notebook(
        cell("# Monthly attrition\n![](data:image/png;base64,pixelword)", kind="markdown"),
        cell("%matplotlib inline\nfrom sales import drop_refunds", output),
        cell(code, output),
    )


def line_of(text, words):
    return text[: text.index(words)].count("\n") + 1


def symbols(read, text):
    document = read("notebook", source_text(text.encode()).decode())
    assert not document.has_errors
    return [(symbol.name, symbol.start_line, symbol.end_line) for symbol in document.symbols]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_line_of_a_cell_stays_on_its_line(encoding, line_end):
    text = notebook(cell('größe = "\\t"\n\ttabbed', "output\n" * 3), cell("Note", kind="markdown"))
    lines = source_text(text.replace("\n", line_end).encode(encoding)).decode().split("\n")
    assert len(lines) == len(text.split("\n"))
    assert {number: line for number, line in enumerate(lines, 1) if line} == {
        line_of(text, "gr\\u00f6"): 'größe = "\\t"',
        line_of(text, "tabbed"): "\ttabbed",
        line_of(text, "Note"): "# Note",
    }


def test_magics_and_other_languages_hide_no_symbol(read):
    text = notebook(
        cell("%%bash\nfor a in b; do\nshell=1\ndone"),
        cell("!pip install a \\\n  b\nif a:\n    %cd b\nlen?"),
        cell("%%time\nfiles = !ls\n%timeit -n 3 a()\ndef timed(): pass"),
    )
    assert [name for name, _, _ in symbols(read, text)] == ["files", "timed"]
    assert symbols(read, notebook(cell("a = function(b) { b }"), language="R")) == []


def test_cells_that_are_one_string_and_the_old_format(read):
    text = notebook({"cell_type": "code", "source": CHURN + "limit = 1"}, cell("last = 2"))
    first, last = line_of(text, "plot_churn"), line_of(text, "last")
    assert symbols(read, text) == [
        ("plot_churn", first, first),
        ("limit", first, first),
        ("last", last, last),
    ]
    old = {"nbformat": 3, "worksheets": [{"cells": [{"cell_type": "code", "input": [CHURN]}]}]}
    assert symbols(read, json.dumps(old)) == [("plot_churn", 1, 1)]


def test_other_json_is_left_as_it_is():
    data = b'{"cells": [{"cell_type": "neuron", "source": "cortex"}]}\n'
    assert source_text(data) == data


def test_search_callers_and_why_see_the_cells_behind_any_plot(repo):
    plot = "outputword drop_refunds(1)\n" + "iVBOR" * 300_000
    added = repo.commit("Add a report", {**SALES, "report.ipynb": report(output=plot)})
    longer = CHURN.replace("10", "20")
    edited = repo.commit("Show twenty", {"report.ipynb": report(longer, plot)})
    text = report(longer, f"again\n{plot}")
    repo.commit("Run it again", {"report.ipynb": text})
    gitmem = Gitmem(repo.path)

    assert found(repo, "plot_churn")[0] == found(repo, "attrition")[0] == "report.ipynb"
    assert found(repo, "outputword") == found(repo, "pixelword") == []
    callers = gitmem.callers("drop_refunds")
    assert [(c["symbol"], c["line"], c["certainty"], c["text"]) for c in callers["callers"]] == [
        ("plot_churn", line_of(text, "kept ="), "resolved", "kept = drop_refunds(rows)")
    ]
    assert "outputword" not in json.dumps(callers)
    assert history(repo, "plot_churn") == [(edited, ["body"]), (added, ["introduced"])]
    line = gitmem.why(f"report.ipynb:{line_of(text, 'kept[:20]')}")["line"]
    assert line["commits"][0] == edited
    assert files_holding("outputword", repo.path / ".git/gitmem") == []


@pytest.mark.parametrize("about", ["plot_churn", "report.ipynb"])
def test_only_an_edit_to_the_cells_makes_a_memory_stale(repo, about):
    repo.commit("Add a report", {"report.ipynb": report()})
    note = remember(repo, about=about)
    repo.commit("Run it", {"report.ipynb": report(output="a\nb\n")})
    assert verdict(repo, note) == ("current", None)
    edited = repo.commit("Show twenty", {"report.ipynb": report(CHURN.replace("10", "20"))})
    assert verdict(repo, note)[0] == "changed"
    assert verdict(repo, note)[1] == edited


def test_a_broken_notebook_is_skipped_and_is_no_origin(repo):
    text = report(output="outputword")
    repo.commit("Add a report", {"report.ipynb": text})
    repo.commit("Cut it off", {"report.ipynb": text[:-90], "other.ipynb": "outputword\n"})
    assert found(repo, "outputword") == []
    assert "not a valid notebook" in json.dumps(Gitmem(repo.path).status())
    repo.commit("Mend it", {"report.ipynb": text})
    assert Gitmem(repo.path).why("plot_churn")["gaps"] == ["unparsed"]


def test_in_a_conflict_our_side_is_read(read):
    ours = '    "    return kept[:10]\\n"\n'
    text = report().replace(ours, f"<<<<<<< HEAD\n{ours}=======\n{ours}>>>>>>> topic\n")
    assert symbols(read, text) == [("plot_churn", line_of(text, "def "), line_of(text, "return"))]


@pytest.mark.parametrize("name", ["limit", "größe"])
def test_a_name_is_found_behind_an_escape(repo, name):
    text = notebook({"cell_type": "code", "source": f"import os\n{name} = 1"})
    added = repo.commit("Add a report", {"report.ipynb": text})
    assert history(repo, name) == [(added, ["introduced"])]


def test_a_review_warns_of_an_edited_cell_and_not_of_a_new_run(repo):
    repo.commit("Add a report", {"report.ipynb": report()})
    note = remember(repo, about="plot_churn")
    repo.commit("Add a note")
    repo.write({"report.ipynb": report(output="outputword\n")})
    assert note not in json.dumps(Gitmem(repo.path).why_diff())
    repo.write({"report.ipynb": report(CHURN.replace("10", "20"), "outputword\n")})
    review = json.dumps(Gitmem(repo.path).why_diff())
    assert note in review and "outputword" not in review


def test_a_review_knows_what_was_tried_in_a_cell_and_undone(repo):
    attempt = CHURN.replace("    return", '    kept = kept.dropna(subset=["price"])\n    return')
    repo.commit("Add a report", {"report.ipynb": report()})
    repo.commit("Drop rows without a price", {"report.ipynb": report(attempt, "first run")})
    message = "Fix the totals\n\nFree samples must be counted, because they use up stock."
    repo.commit(message, {"report.ipynb": report(output="epoch done\n" * 5000)})
    repo.write({"report.ipynb": report(attempt)})
    assert "Free samples must be counted" in json.dumps(Gitmem(repo.path).why_diff())
