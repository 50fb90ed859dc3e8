"""Memories: the newer answer against the older, confidence, and long conversations (LoCoMo)."""

from datetime import UTC, datetime, timedelta
from statistics import fmean

from benchmarks.search.asking import bench, grouped

_DAYS_BACK = {"old": 90, "exact": 90, "new": 2, "adjacent": 2}


def probe_answers(options, rows, field="query"):
    """Each row gains `planted`: the ids of its memory and of that one's rival."""
    found = {mode: [] for mode in options.modes}
    for (repository, commit), asked in grouped(rows, "repo", "commit").items():
        with bench(options, repository, f"code/{repository}") as clone:
            clone.check_out(commit)
            clone.forget_all()
            with clone.gitmem() as gitmem:
                asked = [{**row, "planted": _plant(gitmem, row)} for row in asked]
            clone.index()
            for mode in options.modes:
                found[mode] += [clone.ask(row, mode, row[field]) for row in asked]
            clone.forget_all()
    return found


def _plant(gitmem, row):
    ids = []
    for memory in sorted(row["memories"], key=lambda it: it["id"] != row["relevant_memory"]):
        date = datetime.now(UTC) - timedelta(days=_DAYS_BACK[memory["role"]])
        ids.append(gitmem.add_qa(memory["question"], memory["answer"], date=date.isoformat())["id"])
    return ids


def is_found(answer):
    return answer.row["planted"][0] in [result["id"] for result in answer.results[:10]]


def passes(answer):
    category = answer.row["category"]
    if category in ("absent", "present"):
        return answer.confidence != ("strong" if category == "absent" else "weak")
    order = [r["id"] for r in answer.results[:10] if r["id"] in answer.row["planted"]]
    return order[:1] == answer.row["planted"][:1]


def share_passed(answered):
    return fmean(passes(answer) for answer in answered if answer.row["planted"])


def locomo_answers(options, turns, questions):
    """One note a turn, dated by its session, with nothing else to tell which belong together."""
    found = {mode: [] for mode in options.modes}
    asked = grouped(questions, "conversation")
    for (conversation,), said in grouped(turns, "conversation").items():
        with bench(options, None, f"locomo/{conversation}") as clone:
            clone.scratch.git("commit", "--quiet", "--allow-empty", "--message", "Start")
            with clone.gitmem() as gitmem:
                ids = {turn["id"]: _remember(gitmem, turn) for turn in said}
            clone.index()
            for row in asked[conversation,]:
                if wanted := [ids[turn] for turn in row["relevant"] if turn in ids]:
                    for mode in options.modes:
                        found[mode].append(clone.ask({**row, "wanted": wanted}, mode))
    return found


def _remember(gitmem, turn):
    caption = f" [shares {turn['image_caption']}]" if turn["image_caption"] else ""
    date = datetime.strptime(turn["time"], "%I:%M %p on %d %B, %Y").isoformat()
    return gitmem.remember(f"{turn['speaker']}: {turn['text']}{caption}", date=date)["id"]


def turn_recall(answered):
    def recall(answer):
        page = {result["id"] for result in answer.results[:10]}
        return fmean(turn in page for turn in answer.row["wanted"])

    return fmean(map(recall, answered))
