"""The real SDKs against a loopback service."""

import sys
import threading
import time
from email.utils import formatdate

import numpy as np
import pytest

from gitmem.api import Gitmem, GitmemError
from gitmem.vectors.filler import serve
from gitmem.vectors.filler_control import start_filler
from gitmem.vectors.models.choice import Choice, ModelError, chosen_embedder
from gitmem.vectors.models.embedders import load_embedder
from gitmem.vectors.models.services import api_key
from gitmem.vectors.reranking import may_rerank, rerank
from tests.mcp.support import serving
from tests.support import cache_of
from tests.vectors.services import MinuteLimit, vector_for
from tests.vectors.support import (
    Listener,
    ask,
    check,
    configure,
    embed,
    functions,
    nearest,
    records,
    state,
    vector_files,
    workspace_of,
)

pytestmark = pytest.mark.usefixtures("started", "pauses")
both_sdks = pytest.mark.parametrize("dialect", ["openai", "voyage"])
all_dialects = pytest.mark.parametrize("dialect", ["openai", "gemini", "voyage"])
TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hL3nR6"


def embedded(repo, texts):
    with workspace_of(repo) as workspace:
        return load_embedder(workspace, chosen_embedder(workspace.settings)).embed(texts)


@all_dialects
def test_a_service_embeds_and_its_tokens_are_counted(project, service, dialect, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sesame")
    service.choose(project, dialect, model="m", dimensions=512, api_key_env="MY_KEY")
    assert embed(project) == 5
    assert nearest(project, "credit card money") == ["charge_card"]
    assert set(service.keys) == {"Bearer sesame"}
    if dialect == "voyage":
        assert [each["input_type"] for each in service.requests[-2:]] == ["document", "query"]
    expected = pytest.approx(service.tokens / 3, abs=5) if dialect == "gemini" else service.tokens
    assert state(project)["tokens"] == {"m": expected}


@all_dialects
def test_requests_stay_within_the_limits_and_in_order(project, service, dialect):
    service.choose(project, dialect)
    service.size, texts = 16, [f"text {number}" for number in range(210)]
    found = embedded(project, [*texts, "", " \n", "\udcff", *["한글" * 9000] * 40])
    assert len(found) == 253 and service.rejections == 0
    assert np.allclose(found[:210], [vector_for(text, 16) for text in texts])


@both_sdks
def test_a_server_with_lower_limits_gets_smaller_requests(project, service, dialect):
    service.choose(project, dialect)
    service.limits, texts = (4, 9999, 300), [f"text {number}" for number in range(11)]
    found = embedded(project, [*texts, "long " * 400])
    assert np.allclose(found[:11], [vector_for(text, 256) for text in texts])


@both_sdks
def test_passing_faults_are_retried_as_the_server_asks(project, service, dialect, pauses):
    service.choose(project, dialect)
    date = formatdate(time.time() + 100, usegmt=True)
    service.faults = [(429, {"Retry-After": 7}), (500, {}), (503, {"Retry-After": date}), (502, {})]
    assert len(embedded(project, ["one"])) == 1
    assert pauses == [7, 1, pytest.approx(80, abs=20), 4]
    assert len(service.requests) == 5


@pytest.mark.parametrize(
    ("dialect", "tokens", "counts_refused"),
    [("voyage", 10_000, False), ("voyage", 700, False), ("openai", 700, True)],
)
def test_a_limit_for_each_minute_is_outlasted(
    project, service, pauses, dialect, tokens, counts_refused
):
    project.commit("Add steps", {"shop/steps.py": functions(250)})
    service.choose(project, dialect)
    service.size, listener = 16, Listener()
    service.admits = MinuteLimit(pauses, 3, tokens, counts_refused=counts_refused)
    assert Gitmem(project.path, progress=listener).index(embed=True)["embedded"] == 255
    assert state(project)["state"] == "complete"
    assert len(service.accepted) == len(set(service.accepted))
    assert len(listener.heard) == 1 and "limits the rate" in listener.heard[0]


def test_the_filler_outlasts_it_too(project, service, pauses):
    project.commit("Add steps", {"shop/steps.py": functions(250)})
    service.choose(project, "voyage")
    service.size = 16
    service.admits = MinuteLimit(pauses, 3, 2000, counts_refused=True)
    Gitmem(project.path).index()
    # With the lock held, this leaves a request and starts no process.
    with (cache := cache_of(project)).taking_over("vectors"):
        start_filler(cache, str(project.path))
    serve(cache, threading.Event())
    assert state(project)["state"] == "complete" and 61 in pauses


def test_a_search_waits_for_no_rate_limit(project, service, pauses):
    service.choose(project, "voyage")
    embed(project)
    service.admits, before, listener = lambda _: False, len(service.requests), Listener()
    assert Gitmem(project.path, progress=listener).search("take money")["mode"] == "keywords"
    assert (pauses, len(service.requests)) == ([], before + 1)
    assert "HTTP 429" in listener.heard[0]


def test_a_rate_limit_that_never_lifts_ends_the_run(project, service, pauses):
    service.choose(project, "voyage")
    service.admits = lambda _: False
    with pytest.raises(ModelError, match=r"HTTP 429 .*reduced rate limits"):
        embedded(project, [f"text {number}" for number in range(100)])
    assert 60 < sum(pauses) < 600


def test_every_search_tells_of_a_missing_key(project, service, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sesame")
    service.choose(project, api_key_env="MY_KEY")
    configure(project, "rerank", provider="voyage", base_url=service.url, api_key_env="MY_KEY")
    embed(project)
    monkeypatch.delenv("MY_KEY")
    before = len(service.requests)
    with serving(project) as session:
        for query in ("take money", "take money", "charge_card", "who calls charge_card"):
            answer = session.ask("search", query=query)
            assert answer.count("note: search goes by keywords: MY_KEY is not set") == 1
            assert answer.count("note: results are not reranked: MY_KEY is not set") == 1
    assert len(service.requests) == before

    # What that server lacked is not held against a terminal that has the key.
    monkeypatch.setenv("MY_KEY", "sesame")
    listener = Listener()
    assert Gitmem(project.path, progress=listener).search("take money")["mode"] == "hybrid"
    assert listener.heard == []


@both_sdks
@pytest.mark.parametrize(
    ("fault", "attempts", "cause"),
    [
        ((500, {}), 6, "HTTP 500"),
        ((429, {"Retry-After": 3600}), 1, "try again later"),
        ((401, {}), 1, "check the key"),
        ((404, {}), 1, "check the model's name"),
        ((400, {}), 2, "HTTP 400"),
        (lambda body: body["data"].pop() and None, 1, "1 results for 2 texts"),
        (lambda body: body["data"][0].update(index=0), 1, "indexes do not match"),
        (lambda body: body["data"][0].update(embedding=[1.0]), 1, "different sizes"),
        (lambda body: body["data"][0].update(embedding=None), 1, "cannot be read"),
        (lambda body: b"<html>Sign in</html>", 1, "cannot be read"),
        (lambda body: {"result": []}, 1, "cannot be read"),
    ],
)
def test_lasting_faults_are_explained(
    project, service, monkeypatch, dialect, fault, attempts, cause
):
    monkeypatch.setenv(f"{dialect.upper()}_API_KEY", "sesame")
    service.choose(project, dialect)
    service.faults = [fault] * 9
    with pytest.raises(ModelError, match=cause) as caught:
        embedded(project, ["one", "two"])
    assert len(service.requests) == attempts
    assert "sesame" not in str(caught.value) and "\n" not in str(caught.value)


@pytest.mark.parametrize("number", [0.0, float("nan")])
def test_a_vector_with_no_direction_is_not_stored(project, service, number):
    service.choose(project, "gemini")
    spoil = lambda body: body["data"][0].update(embedding=[number] * 256)  # noqa: E731
    service.faults = [None, None, spoil]
    with pytest.raises(GitmemError, match="zeros or of no numbers"):
        embed(project)
    assert embed(project) == 5


def test_a_model_that_changes_its_size_is_refused(project, service):
    service.choose(project)
    embed(project)
    service.size, listener = 64, Listener()
    assert ask(project, "card", listener)[0] is None
    assert "64 dimensions" in listener.heard[0]
    project.commit("Add a step", {"step.py": functions(1)})
    with pytest.raises(GitmemError, match="64 dimensions where"):
        embed(project)


@both_sdks
def test_a_search_tries_a_slow_service_once_and_says_so_once(
    project, service, dialect, monkeypatch
):
    service.choose(project, dialect)
    embed(project)
    monkeypatch.setattr("gitmem.vectors.models.sdks._IMPATIENT_SECONDS", 0.5)
    service.gate.clear()
    before, listener, now = len(service.requests), Listener(), time.time()
    for _ in range(2):
        assert ask(project, "card", listener)[0] is None
    assert len(service.requests) == before + 1
    assert len(listener.heard) == 1 and "gave no answer" in listener.heard[0]
    assert "tried again after" in check(project)["detail"]

    monkeypatch.setattr("gitmem.vectors.notices.time", lambda: now + 200)
    assert ask(project, "card", listener)[0] is None
    service.gate.set()
    monkeypatch.setattr("gitmem.vectors.models.sdks._IMPATIENT_SECONDS", 60)
    monkeypatch.setattr("gitmem.vectors.notices.time", lambda: now + 400)
    assert ask(project, "card", listener)[0] is None  # the second pause is longer
    monkeypatch.setattr("gitmem.vectors.notices.time", lambda: now + 500)
    assert ask(project, "card", listener)[0]
    assert len(listener.heard) == 1 and check(project)["ok"]


def test_a_large_run_needs_agreement(project, service, started):
    service.choose(project, ask_above_tokens=20, price_per_million=10_000)
    listener = Listener()
    for _ in range(2):
        Gitmem(project.path, progress=listener).index()
        ask(project, "card", listener)
    assert len(listener.heard) == 1 and "--embed --yes" in listener.heard[0]
    assert state(project)["state"] == "waiting"
    with pytest.raises(GitmemError, match=r"5 texts .* about [\d,]+ tokens .* about \$\d\.\d\d"):
        embed(project)
    assert not service.requests and not started
    assert embed(project, yes=True) == 5
    assert state(project)["state"] == "complete"


def test_only_redacted_text_leaves(project, service):
    project.commit(f"Use {TOKEN}", {"acme_7/keys.py": f'TOKEN = "{TOKEN}"\nimport os\n'})
    configure(project, "privacy", redact_patterns=["acme_\\d"])
    configure(project, "rerank", provider="voyage", base_url=service.url)
    service.choose(project)
    embed(project)
    ask(project, f"where is {TOKEN} of acme_7")
    with workspace_of(project) as workspace:
        assert rerank(workspace, f"find {TOKEN}", [f"in acme_7 {TOKEN}"], Listener())
    assert "where is" in service.everything_sent
    assert TOKEN not in service.everything_sent and "acme_7" not in service.everything_sent


def test_never_embed_covers_files_commits_and_memories(project, service):
    project.commit("Hide the hush formula", {"vault/formula.py": "def hush():\n    return 1\n"})
    project.commit("Touch both kinds of file", {"vault/b.md": "# Hush\n", "open.py": functions(1)})
    project.write({".gitmem/config.toml": '[embeddings]\nnever = ["vault/", "own/", "!own/"]\n'})
    project.write({"own/mine.py": "def hush_too():\n    return 2\n"})
    gitmem = Gitmem(project.path)
    gitmem.remember("The hush factor is 7", about=["vault/formula.py"])
    gitmem.remember("All of this folder is hush", about=["vault"])
    gitmem.remember("Refunds take a week", about=["shop/pay.py"])
    service.choose(project, never=["own/"])
    configure(project, "rerank", provider="voyage", base_url=service.url)
    embed(project)
    project.commit("Keep the settings")
    project.commit("Tune hush once more", {"vault/formula.py": "def hush():\n    return 4\n"})
    gitmem.remember("Now the hush factor is 9", about=["vault/formula.py:hush"])
    embed(project)
    sent = service.everything_sent.lower()
    assert "touch" in sent and "refunds" in sent
    assert [text for text in service.accepted if "hush" in text.lower()] == []
    with workspace_of(project) as workspace:
        allowed = may_rerank(workspace, records(project))
        assert "hush" not in repr(allowed).lower()
        assert "charge_card" in repr(allowed)
    assert gitmem.search("hush", kinds=["code"])["results"][0]["symbol"] == "hush"


def test_a_folder_that_is_marked_later_leaves_the_vectors(project, service):
    service.choose(project)
    embed(project)
    service.choose(project, never=["pay.py"])
    assert sorted(nearest(project, "credit card", limit=9)) == ["send_email", "shrink_image"]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".gitmem/config.toml", '[embeddings]\nnever = ["vault/\n'),
        (".gitmem/config.toml", "[embeddings]\nnever = [1]\n"),
        (".gitmem/config.toml", '[embeddings]\nnever = ["!"]\n'),
        (".git/gitmem/init.toml", '[embeddings]\nbase_ulr = "elsewhere"\n'),
    ],
)
def test_settings_in_doubt_stop_all_sending(project, service, path, text):
    service.choose(project)
    project.write({path: text})
    with pytest.raises(GitmemError, match=r"are mended|not a valid pattern"):
        embed(project)
    assert ask(project, "card")[0] is None
    assert not service.requests and not check(project)["ok"]


def test_keys(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.delenv("VOYAGE_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_API_KEY", "sesame")
    assert api_key(Choice("openai", "m")) == "sesame"
    elsewhere = Choice("openai", "m", base_url="https://localhost.example.invalid/v1")
    assert api_key(elsewhere) == "none"
    assert api_key(elsewhere._replace(key_variable="OPENAI_API_KEY")) == "sesame"
    with pytest.raises(ModelError, match="VOYAGE_API_KEY is not set"):
        api_key(Choice("voyage", "m"))


def test_a_missing_sdk_is_named(project, service, monkeypatch, started):
    service.choose(project, "voyage")
    monkeypatch.setitem(sys.modules, "voyageai", None)
    listener = Listener()
    Gitmem(project.path, progress=listener).index()
    assert "[voyage] extra" in listener.heard[0] and not started
    assert not vector_files(project, "*.faiss")


def test_voyage_reranks(project, service):
    service.dialect, listener = "voyage", Listener()
    configure(project, "rerank", provider="voyage", base_url=service.url)
    Gitmem(project.path).index()

    def scores(texts):
        with workspace_of(project) as workspace:
            return rerank(workspace, "red card", texts, listener)

    assert scores(["a card", "", "red card"] * 50) == [0.5, 0, 1] * 50
    assert state(project)["tokens"] == {"rerank-2.5": service.tokens}
    service.faults, before = [(500, {})], len(service.requests)
    assert scores(["a"]) is None and scores(["a"]) is None
    assert len(service.requests) == before + 1
    assert len(listener.heard) == 1 and "not reranked" in listener.heard[0]
