"""A hosted embedder, mocked on loopback, that hangs or fails halfway."""

import os

from benchmarks.faults import checks
from benchmarks.faults.processes import Fork
from benchmarks.faults.project import run_commands
from gitmem.api import Gitmem
from tests.support import wait_until
from tests.vectors.services import Service
from tests.vectors.support import ask, configure

QUESTION = "what does the carrier charge for an order"


def choose(project, url):
    os.environ["GITMEM_EMBEDDER"] = "openai"
    configure(project, provider="openai", base_url=url)


def by_meaning(project):
    """Each record's cosine with a question."""
    meaning, titles = ask(project, QUESTION)
    kinds = ("code", "doc", "commit", "note") if meaning else ()
    return {
        f"{kind} vectors": sorted(
            (titles[key], round(cosine, 3)) for key, cosine in meaning.nearest(kind, 1000)
        )
        for kind in kinds
    }


def _fail_with(status):
    def fail(service):
        service.faults += [None] * service.free + [(status, {"Retry-After": "0.01"})] * 1000

    return fail


def _spoil_with(spoil):
    def fail(service):
        service.faults += [None] * service.free + [spoil] * 1000

    return fail


FAULTS = {
    "hangs": lambda service: service.gate.clear(),
    "answers 500": _fail_with(500),
    "answers 401": _fail_with(401),
    "sends half an answer": _spoil_with(lambda body: b'{"data": [{"embedding": [0.1, '),
    "leaves a vector out": _spoil_with(lambda body: {**body, "data": body["data"][1:]}),
}


def fail_halfway(trial, fault, in_background, expected):
    project = trial.start_from("warm")
    with Service() as service:
        choose(project, service.url)
        # One request sets the scale, one embeds the memories, and the next the code.
        service.free = trial.random.randint(1, 2)
        FAULTS[fault](service)
        command = Fork(run_commands, [["index"] if in_background else ["index", "--embed"]])
        trial.landed = wait_until(lambda: len(service.requests) > service.free)
        trial.note = f"{fault}, {'background' if in_background else 'foreground'}"
        if fault == "hangs":
            _work_beside_a_hang(trial)
            if not in_background:
                command.kill()
        ended = command.wait()
        if fault != "hangs" or in_background:
            trial.report(checks.ANSWER, checks.unclear(ended, service.url.rpartition("/")[0]))
        if fault != "hangs":
            trial.check_processes()
        service.faults.clear()
        service.free = 10**6  # only what hangs already goes on hanging

        def examine_vectors():
            Gitmem().index(embed=True)
            yield checks.INDEX, checks.differences(by_meaning(project), expected)

        trial.run_checks(examine_vectors)
        trial.check_processes()
    os.environ["GITMEM_EMBEDDER"] = "none"
    trial.check_all()


def _work_beside_a_hang(trial):
    def examine():
        yield checks.INDEX, checks.differences(checks.answers(), trial.world.answers)

    trial.run_checks(examine)
