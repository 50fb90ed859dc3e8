"""Search quality, keywords-only and hybrid, with what each ranking rule is worth."""

import collections
from pathlib import Path
from statistics import fmean

from benchmarks.harness import arguments, print_table
from benchmarks.search import code, memories, reports, texts
from benchmarks.search.asking import HYBRID, KEYWORDS, MODES, OWN_KEYS, bench, rows_of
from gitmem.search.confidence import CONFIDENCES

# No weight was tuned on these. They do count in the ablation.
HELD_OUT = {
    "search": ("honojs/hono", "go-chi/chi", "Seldaek/monolog"),
    "memory": ("go-chi/chi",),
}
CODE_RULES = (
    *("phrases", "meaning", "own name", "definition", "centrality", "cited", "file name"),
    *("path words", "file words", "file meaning", "file definitions", "history"),
    *("test or example", "settings file", "same file"),
)
MEMORY_RULES = ("meaning", "period", "context", "age", "newer answer")


def own_key(name, *, held_out):
    rows = rows_of(OWN_KEYS / f"{name}.jsonl")
    return [row for row in rows if (row["repo"] in HELD_OUT[name]) == held_out]


def table(options, title, lines):
    """Each line is a label, answers by mode, and the measure to take of them."""
    rows = [
        [label, *(_cell(measure(found[m])) for m in options.modes)]
        for label, found, measure in lines
    ]
    print_table([title, *options.modes], rows)


def _cell(value):
    return f"{value:.3f}" if isinstance(value, float) else value


def ablate(options, title, found, measure, rules):
    def loss(rule):
        return lambda all_: (
            f"{100 * (measure([a.without(rule) for a in all_]) - measure(all_)):+.1f}"
        )

    if options.ablate:
        table(options, f"{title}: points, without", [(rule, found, loss(rule)) for rule in rules])


def measure_code(options):
    gold = code.answers(options, rows_of(options.gold / "search.jsonl"))
    tuning = code.answers(options, own_key("search", held_out=False))
    unseen = code.answers(options, own_key("search", held_out=True))
    keys = {"search.jsonl": gold, "own key, tuned on": tuning, "own key, held out": unseen}
    table(options, "NDCG@10", [(key, it, code.mean_of_repositories) for key, it in keys.items()])
    every = {mode: [a for it in keys.values() for a in it[mode]] for mode in options.modes}
    ablate(options, "All three", every, code.mean_of_repositories, CODE_RULES)


def measure_crowding(options):
    rows, logs = rows_of(options.gold / "search.jsonl"), rows_of(OWN_KEYS / "distractors.jsonl")
    alone, among = code.answers(options, rows), code.answers_among_memories(options, rows, logs)
    lines = [("alone", alone), (f"among {len(logs)} memories", among)]
    table(options, "NDCG@10", [(*line, code.mean_of_repositories) for line in lines])
    ablate(options, "Among memories", among, code.mean_of_repositories, ["code first"])


def measure_reports(options):
    found = reports.answers(options, rows_of(options.gold / "issues.jsonl"))

    def among(first):
        return lambda all_: fmean(reports.is_among_files(answer, first) for answer in all_)

    table(options, "Fixed file", [(f"in the first {n}", found, among(n)) for n in (1, 5, 10)])
    ablate(options, "In the first 5", found, among(5), CODE_RULES)


def _passed(category):
    def count(all_):
        own = [answer for answer in all_ if answer.row["category"] == category]
        return f"{sum(map(memories.passes, own))}/{len(own)}"

    return count


def _probe_keys(options):
    return {
        "memory.jsonl": rows_of(options.gold / "memory.jsonl"),
        "own key, tuned on": own_key("memory", held_out=False),
        "own key, held out": own_key("memory", held_out=True),
    }


def measure_probes(options):
    every = collections.defaultdict(list)
    for name, rows in _probe_keys(options).items():
        found = memories.probe_answers(options, rows)
        categories = dict.fromkeys(row["category"] for row in rows)
        table(options, name, [(each, found, _passed(each)) for each in categories])
        for mode in options.modes:
            every[mode] += found[mode]
    ablate(options, "Planted pairs", every, memories.share_passed, MEMORY_RULES)


def measure_locomo(options):
    keys = (rows_of(options.gold / f"locomo_{name}.jsonl") for name in ("turns", "questions"))
    found = memories.locomo_answers(options, *keys)
    table(options, "LoCoMo", [("turn recall@10", found, memories.turn_recall)])
    ablate(options, "LoCoMo", found, memories.turn_recall, MEMORY_RULES)


def measure_confidence(options):
    """Questions that the code answers, and questions about what the repository lacks."""
    rows = own_key("search", held_out=True)
    absent = [r for key in _probe_keys(options).values() for r in key if r["category"] == "absent"]
    found, lacking = code.answers(options, rows), code.answers(options, absent)

    def right(verdict):
        def count(all_):
            own = [answer for answer in all_ if answer.confidence == verdict]
            return f"{sum(code.is_answered(answer, 3) for answer in own)} of {len(own)}"

        return count

    both = {mode: found[mode] + lacking[mode] for mode in options.modes}
    table(options, "Right file in the first 3", [(v, both, right(v)) for v in CONFIDENCES[::-1]])


def measure_languages(options):
    questions = [row for row in rows_of(OWN_KEYS / "search.jsonl") if row.get("ko")]
    probes = [
        row for row in rows_of(OWN_KEYS / "memory.jsonl") if row["memories"] and row.get("ko")
    ]

    def recall(all_):
        return fmean(map(memories.is_found, all_))

    lines = []
    for language, field in (("English", "query"), ("Korean", "ko"), ("Japanese", "ja")):
        found = code.answers(options, questions, field)
        lines.append((f"{language}: code NDCG@10", found, code.mean_of_repositories))
        found = memories.probe_answers(options, probes, field)
        lines.append((f"{language}: memory in the first 10", found, recall))
    table(options, f"{len(questions)} questions, {len(probes)} memories", lines)


def measure_texts(options):
    """Search for commits, tests and docs, with other texts embedded for them."""
    for project in texts.PROJECTS:
        with bench(options, project.name, f"texts/{project.name}") as clone:
            clone.check_out(project.commit)
            questions = texts.questions(clone, project)
            rows = [["nothing", 0, *map(_cell, texts.found(clone, questions, KEYWORDS))]]
            for choice in texts.CHOICES:
                with texts.embedding(choice):
                    clone.index()
                    shares = map(_cell, texts.found(clone, questions, HYBRID))
                rows.append([choice, f"{texts.tokens(clone, choice):,}", *shares])
        asked = [f"{name}, of {len(own)}" for name, own in questions.items()]
        print_table([f"{project.name}: embedded", "Tokens", *asked], rows)


PARTS = {
    name.removeprefix("measure_"): part
    for name, part in list(globals().items())
    if name.startswith("measure_")
}

if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--gold", type=Path, required=True, help="the folder of outside keys")
    parser.add_argument("--model", type=Path, help="an embedding model's folder, for hybrid")
    parser.add_argument("--reranker", type=Path, help="a cross-encoder's folder")
    parser.add_argument("--keep", type=Path, help="keep the clones and their vectors here")
    parser.add_argument("--ablate", action="store_true", help="also rank without each rule")
    chosen = parser.parse_args()
    chosen.modes = MODES if chosen.model else MODES[:1]
    for name in chosen.parts:
        PARTS[name](chosen)
