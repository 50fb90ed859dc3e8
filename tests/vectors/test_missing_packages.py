"""Installs that lack onnxruntime or faiss, as some platforms do, or whose copy does not load."""

import sys

import numpy as np
import pytest

from fixtures.models import require_runtime
from gitmem.api import Gitmem, GitmemError
from gitmem.vectors.models.quantize import pack_vectors, unit, unpack_vectors
from gitmem.vectors.storage import index_files
from tests.support import clone
from tests.vectors.support import Listener, check, configure, embed, nearest, state, vector_files

QUESTION = "take money from a card"


@pytest.fixture
def spoil(monkeypatch, tmp_path):
    """Make a package `absent` or `broken` in this process."""

    def apply(package, how):
        monkeypatch.setitem(sys.modules, package, None)
        if how == "broken":
            del sys.modules[package]
            (tmp_path / f"{package}.py").write_text('raise OSError("libgomp.so.1:\\nno such file")')
            monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.delitem(sys.modules, "gitmem.vectors.storage.faiss_index", raising=False)
        index_files._best_format.cache_clear()

    yield apply
    index_files._best_format.cache_clear()


@pytest.fixture
def default_model(monkeypatch, started):
    """The default is chosen and not yet downloaded. A download would fail the test."""
    monkeypatch.delenv("GITMEM_EMBEDDER")
    monkeypatch.setenv("HF_HUB_CACHE", "no models")
    monkeypatch.setattr("gitmem.vectors.models.downloading._fetch", pytest.fail)
    monkeypatch.setattr("gitmem.vectors.filler_control.start_filler", pytest.fail)
    yield
    assert not started


def searched(repo, query=QUESTION):
    """The first result's symbol, the mode, and what was said."""
    listener = Listener()
    report = Gitmem(repo.path, progress=listener).search(query)
    return report["results"][0]["symbol"], report["mode"], listener.heard


@pytest.mark.usefixtures("default_model")
@pytest.mark.parametrize(
    ("package", "how", "cause"),
    [
        ("onnxruntime", "absent", "onnxruntime is not installed"),
        ("onnxruntime", "broken", "onnxruntime cannot be imported (libgomp.so.1: no such file)"),
        ("tokenizers", "broken", "tokenizers cannot be imported"),
    ],
)
def test_with_no_runtime_each_search_goes_by_keywords_and_says_why(
    project, spoil, package, how, cause
):
    if package != "onnxruntime":
        require_runtime()
    spoil(package, how)
    for _ in range(2):
        symbol, mode, (line,) = searched(project)
        assert (symbol, mode) == ("charge_card", "keywords")
        assert line.startswith(f"search goes by keywords: {cause}")
    with pytest.raises(GitmemError) as caught:
        embed(project)
    assert str(caught.value).startswith(cause)
    status, diagnosis = state(project), check(project)
    assert cause in status["problem"] and cause in diagnosis["detail"]
    # An install that has no runtime by design is healthy. One whose runtime is broken is not.
    expected = ("off", True) if how == "absent" else ("failed", False)
    assert (status["state"], diagnosis["ok"]) == expected


@pytest.mark.usefixtures("started")
def test_a_runtime_that_breaks_later_is_told_of_until_it_is_mended(
    project, local, spoil, monkeypatch
):
    embed(project)
    runtime = sys.modules["onnxruntime"]
    spoil("onnxruntime", "broken")
    for _ in range(2):
        _, mode, (line,) = searched(project)
        assert mode == "keywords" and "onnxruntime cannot be imported" in line
    assert not check(project)["ok"]
    monkeypatch.setitem(sys.modules, "onnxruntime", runtime)
    assert searched(project) == ("charge_card", "hybrid", [])


@pytest.mark.usefixtures("started")
def test_with_no_runtime_a_pack_is_built_without_vectors_and_loaded_whole(
    project, local, spoil, tmp_path, monkeypatch
):
    listener = Listener()
    packs = Gitmem(project.path, progress=listener).pack
    assert packs.build(tmp_path / "whole.pack")["embedded"] == 5
    monkeypatch.delenv("GITMEM_EMBEDDER")
    spoil("onnxruntime", "absent")
    assert packs.build(tmp_path / "bare.pack")["embedded"] == 0
    (line,) = listener.heard
    assert line.startswith("vectors are left out: onnxruntime is not installed")
    other = clone(project, tmp_path / "other")
    assert Gitmem(other.path).pack.load(tmp_path / "whole.pack")["loaded"]["vectors"] == 5


@pytest.mark.usefixtures("default_model")
@pytest.mark.parametrize("how", ["absent", "broken"])
def test_a_hosted_embedder_needs_no_runtime_and_a_local_reranker_says_that_it_does(
    project, service, spoil, how
):
    spoil("onnxruntime", how)
    spoil("faiss", how)
    service.choose(project)
    configure(project, "rerank", provider="local")
    assert embed(project) == 5
    symbol, mode, (line,) = searched(project)
    assert (symbol, mode) == ("charge_card", "hybrid")
    assert line.startswith("results are not reranked: onnxruntime")
    assert check(project)["ok"] and not check(project, "reranker")["ok"]


@pytest.mark.usefixtures("local", "started")
def test_without_faiss_numpy_takes_over_the_stored_vectors(project, spoil):
    embed(project)
    with_faiss = nearest(project, "bill the customer's visa", limit=3)
    spoil("faiss", "absent")
    assert nearest(project, "bill the customer's visa", limit=3) == with_faiss
    project.commit("Drop the pictures", {"shop/photo.py": None, "shop/mail.py": None})
    assert embed(project) == 1
    assert not vector_files(project, "*.faiss")
    (path,) = vector_files(project, "code-*.npy")
    path.write_bytes(path.read_bytes()[:-9])
    assert "damaged" in check(project)["detail"]
    assert nearest(project, "bill the customer's visa", limit=3) == ["charge_card"]
    assert check(project)["ok"]


@pytest.mark.parametrize("has_faiss", [True, False])
def test_either_index_finds_the_true_nearest(tmp_path, spoil, has_faiss):
    if not has_faiss:
        spoil("faiss", "absent")
    random = np.random.default_rng(1)
    vectors = pack_vectors(random.normal(size=(9000, 32)).astype(np.float32))
    keys = [random.bytes(16) for _ in vectors]
    query = unit(random.normal(size=(1, 32)).astype(np.float32))[0]
    file = index_files.write_file(str(tmp_path), "code", keys, vectors, by_numpy=False)
    found = index_files.search(index_files.open_file(str(tmp_path), file), query, 20)
    cosines = unpack_vectors(vectors) @ query
    best = np.argsort(-cosines)[:10]
    assert {keys[at][:7] for at in best} <= {start for _, start in found}
    assert found[0][0] == pytest.approx(cosines[best[0]], abs=0.01)
