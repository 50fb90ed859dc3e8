"""Find the functions that a call runs at one remove: behind a wrapper, or as a queued task."""

from callgraph import conventions
from callgraph import program as op
from callgraph.program import Expression, Program
from callgraph.resolution import POSSIBLE, QUEUED, RESOLVED, WRAPPER, Outcome, unit_id
from callgraph.resolve.evaluator import Evaluator
from callgraph.resolve.hierarchy import scope_id
from callgraph.resolve.values import Definition, Later, Values

_MAX_HOPS = 12


def behind_variables(ev: Evaluator, program: Program, callee: Expression) -> list[Outcome]:
    """Follow a callee to the variable that holds the result of a call, as `a = wrap(b)` does.

    The call is one of that variable, and possibly of the functions that the wrapper was given.
    """
    outcomes: list[Outcome] = []
    row = callee
    context = None
    for _ in range(_MAX_HOPS):
        if row[0] in (op.NAME, op.MEMBER):
            declarations = ev.found_by(program, row, context)
            if len(declarations) != 1 or type(declarations[0]) is not Later:
                break
            program, number, context = declarations[0]
        elif row[0] == op.VARIABLE:
            number = row[2]
            if program.expressions[number][0] in (op.CALL, op.WRAPPED):
                variable = Outcome(None, unit_id(program.path, row[1]), RESOLVED, "variable")
                if outcomes:  # it lies behind another wrapper
                    variable = variable._replace(certainty=POSSIBLE, via=WRAPPER)
                outcomes.append(variable)
        elif row[0] == op.WRAPPED:
            number = row[3]
            outcomes += _possible_calls(ev.value(program, number, context), WRAPPER)
        else:
            break
        row = program.expressions[number]
    return outcomes


def queued_tasks(ev: Evaluator, program: Program, callee: Expression) -> list[Outcome]:
    """Lead a call such as `task.delay()` to the function that a worker will run."""
    if callee[0] not in (op.MEMBER, op.NAME):
        return []
    outcomes = []
    for entry_point in conventions.meanings(program.language, conventions.QUEUES, callee[1]):
        tasks: Values = ()
        if callee[0] == op.MEMBER:
            tasks = ev.value(program, _without_options(program, callee[2]))
        elif ev.rules.implicit_receiver:
            tasks = ev.value(program, callee[2])  # the class that the call stands in
        if entry_point:
            tasks = ev.member(ev.rules.objects_of(ev, tasks), entry_point)
        functions = [
            task for task in tasks if type(task) is Definition and task.scope.kind == "function"
        ]
        outcomes += _possible_calls(tuple(functions), QUEUED)
    return outcomes


def _without_options(program: Program, task: int) -> int:
    """Return the `Job` of `Job.set(wait: 5)`."""
    rows = program.expressions
    while rows[task][0] == op.CALL:
        method = rows[rows[task][2]]
        if method[0] != op.MEMBER:
            break
        if not conventions.applies(program.language, conventions.CONFIGURES_TASK, method[1]):
            break
        task = method[2]
    return task


def _possible_calls(values: Values, via: str) -> list[Outcome]:
    return [
        Outcome(None, scope_id(value.scope), POSSIBLE, via)
        for value in values
        if type(value) is Definition
        and value.scope.kind in ("function", "class")
        and value.scope.unit is not None
    ]
