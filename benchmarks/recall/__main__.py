"""How well the agent hooks recall, at a prompt and before an edit, with the default model and none.

Each key is replayed and scored as `keys` describes. Its memories are then sent real prompts from
another project, of which none should get anything. `--real-turns` does the like among that
project's own turns, and `--crowd` among 2,000 memories.
"""

import contextlib
import json
import statistics
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

from benchmarks.harness import GITMEM, Scratch, arguments, describe_machine, print_table
from benchmarks.recall import crowd, entire, keys
from benchmarks.recall.agent import FLOOR, NO_MODEL, Agent, new_turn
from fixtures.models import minilm_folder

REAL = "Real prompts of another project that get a memory"
AFTER_ASIDE = "Related prompts recalled after a real prompt on another matter"
TIMED = 40


def prepare(options, folder, repository, commit, fill):
    """Make a clone, and give it memories with `fill`. Returns it, and what `fill` returned."""
    folder.mkdir(parents=True, exist_ok=True)
    scratch = Scratch(folder, options.repos / repository)
    # An installed package has its bytecode.
    scratch.environment["PYTHONPYCACHEPREFIX"] = str(folder.parent / "bytecode")
    filled = folder / "filled.json"
    if not filled.exists():
        scratch.git("checkout", "--quiet", "-B", "benchmark", commit)
        agent = Agent(scratch, options.model)
        agent.prepare_model()
        result = fill(agent)
        # Last, so that no time goes into the vectors of the code, which recall does not use.
        scratch.run([*GITMEM, "index"])
        filled.write_text(json.dumps(result))
    return scratch, json.loads(filled.read_text())


def has_memory(reply):
    return "\n  > " in reply.text


def score_key(options, scratch, key, signs, unrelated):
    def outcomes(agent):
        yield from keys.outcomes(agent, key, signs)
        # People seldom type one sentence, so each related prompt is also sent after a real one.
        asides = [text for text in unrelated if 50 < len(text) < 300]
        related = [probe for probe in key["prompts"] if probe["want"]]
        for aside, probe in zip(asides, related, strict=False):
            reply = agent.prompt(f"{aside}\n\n{probe['prompt']}")
            is_found = not keys.turns_in(reply.text, signs).isdisjoint(probe["want"])
            yield keys.Outcome(AFTER_ASIDE, is_found)
        for prompt in unrelated:
            is_injected = has_memory(agent.prompt(prompt))
            yield keys.Outcome(REAL, is_injected, repr(prompt[:200]) if is_injected else "")

    print_scores(options, scratch, outcomes, [*keys.SCORES, AFTER_ASIDE, REAL])


def plant_files(plant, agent):
    rows = plant(agent.scratch)
    agent.prompt(rows[0].prompt)  # the hook finds files that no index has, and starts the worker
    agent.wait_for_background()
    return rows


def score_rows(options, scratch, rows):
    def outcomes(agent):
        for row in rows:
            reply = agent.prompt(row.prompt)
            counts = has_memory(reply)
            if row.wanted:
                counts = any(memory_id in reply.text for memory_id in row.wanted)
            is_right = counts == bool(row.wanted)
            yield keys.Outcome(row.group, counts, "" if is_right else repr(row.prompt[:200]))

    print_scores(options, scratch, outcomes, list(dict.fromkeys(row.group for row in rows)))


def print_scores(options, scratch, outcomes, scores):
    table = {score: [score] for score in scores}
    for name, model in (("default model", options.model), ("no model", NO_MODEL)):
        agent = Agent(scratch, model)
        counted = defaultdict(list)
        for outcome in outcomes(agent):
            counted[outcome.score].append(outcome.counts)
            if options.show and outcome.fault:
                print(f"{name}, {outcome.score}: {outcome.fault}")
        agent.wait_for_background()
        for score in scores:
            table[score].append(f"{sum(counted[score])} of {len(counted[score])}")
    print_table(["", "Default model", "No model"], table.values())


def print_times(agent, prompts, path):
    """Time each run against a run of the floor just before it."""
    ratios = defaultdict(list)

    def measure(label, run):
        floor = agent.scratch.run(FLOOR)
        reply = run()
        ratios[label].append((reply.wall / floor.wall, reply.cpu / floor.cpu, floor.cpu))

    for prompt in prompts:
        label = "A prompt that words settle"
        if agent.loads_model(prompt):
            label = "A prompt that loads the model"
        measure(label, partial(agent.prompt, prompt))
    read = {"tool_name": "Read", "tool_input": {"file_path": path}}
    for label, event in (("Before a read", "PreToolUse"), ("After a read", "PostToolUse")):
        for _ in range(TIMED // 2):
            measure(label, partial(agent.send, new_turn(), event, **read))
    table = []
    for label, runs in sorted(ratios.items()):
        wall, cpu, floor = map(statistics.median, zip(*runs, strict=True))
        table.append([label, len(runs), wall, cpu, round(1000 * floor)])
    print_table(["Run", "Count", "Wall over the floor", "CPU over it", "Floor, CPU ms"], table)


def measure_planted(options, folder, repository, commit, plant):
    scratch, rows = prepare(options, folder, repository, commit, partial(plant_files, plant))
    rows = [crowd.Row(*row) for row in rows]
    print(f"\n{repository}, {folder.name}\n")
    score_rows(options, scratch, rows)
    if options.times:
        prompts = [row.prompt for row in rows[:: max(len(rows) // TIMED, 1)]]
        print_times(Agent(scratch, options.model), prompts, "README.md")


def main():
    parser = arguments(__doc__)
    parser.add_argument("keys", nargs="*", type=Path, help="such as benchmarks/keys/recall-*.json")
    parser.add_argument("--crowd", choices=crowd.HALVES, help="also measure among 2,000 memories")
    parser.add_argument("--real-turns", action="store_true", help="also among real conversations")
    parser.add_argument("--real", type=int, default=200, help="how many real prompts to send")
    parser.add_argument("--times", action="store_true", help="also time the hooks")
    parser.add_argument("--show", action="store_true", help="print each miss and false alarm")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the clones between runs")
    options = parser.parse_args()
    options.model = minilm_folder()
    unrelated = entire.real_prompts(options.repos, half=1)[: options.real] if options.real else []
    print(describe_machine())
    with contextlib.ExitStack() as stack:
        top = (options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        for path in options.keys:
            key = json.loads(path.read_text("utf-8"))
            replay = partial(keys.replay, turns=key["turns"])
            scratch, signs = prepare(options, top / path.stem, key["repo"], key["commit"], replay)
            print(f"\n{key['repo']}\n")
            score_key(options, scratch, key, signs, unrelated)
            if options.times:
                prompts = [probe["prompt"] for probe in key["prompts"]] + unrelated[:TIMED]
                print_times(Agent(scratch, options.model), prompts, key["edits"][0]["path"])
        if options.real_turns:
            plant = partial(entire.plant, options.repos)
            measure_planted(options, top / "real", entire.REPOSITORY, entire.KEY["commit"], plant)
        if half := options.crowd:
            plant = partial(crowd.plant, half=half)
            measure_planted(options, top / half, crowd.REPOSITORY, crowd.COMMIT, plant)


if __name__ == "__main__":
    main()
