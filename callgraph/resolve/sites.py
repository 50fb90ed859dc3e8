"""Decide where each site leads, how that is known, and how surely."""

import sys
from collections.abc import Sequence

from callgraph import program as op
from callgraph.program import Expression, Program, Scope, Site
from callgraph.resolution import (
    CONVENTION,
    POSSIBLE,
    REFERENCE,
    RESOLVED,
    Call,
    Membership,
    Outcome,
    Relation,
    Resolution,
    unit_id,
)
from callgraph.resolve import guesses, hierarchy, indirect, selection
from callgraph.resolve.evaluator import FUNCTIONS, Evaluator
from callgraph.resolve.hierarchy import is_interface, scope_id, type_id
from callgraph.resolve.project import Project
from callgraph.resolve.values import (
    ANYTHING,
    Definition,
    Instance,
    Later,
    Library,
    Value,
    Values,
)

_MAX_ALIASES = 12
# The evaluator bounds its own depth, but each of its levels takes many frames.
_STACK_NEEDED = 5000
# How a method was found, by the operation that gave its receiver.
_VIA_BY_RECEIVER = {
    op.SELF: "self",
    op.SUPER: "super",
    op.INSTANCE: "annotation",
    op.TYPE_VARIABLE: "annotation",
    op.PARAMETER: "callback",
    op.MEMBER: "field",
}
# Operations that only pass on a value, or a part of one.
_PASSING_ON = (op.VARIABLE, op.FIRST, op.UNION, op.PART, op.WRAPPED)
# Where each site leads, by its expression and its spelling.
_Outcomes = dict[tuple[int, str], list[Outcome]]


def resolve(project: Project, path: str) -> Resolution:
    """Resolve a whole file. The next three functions each do a part of that."""
    program = _begin_file(project, path)
    if program is None:
        return Resolution([], [], {}, set())
    ev = Evaluator(project, program.language)
    calls = _calls_at(program, program.sites, _outcomes_of_all_sites(ev, program))
    ev.begin_site()
    bodies = hierarchy.type_bodies(ev, program)
    memberships = hierarchy.find_memberships(ev, bodies)
    relations = hierarchy.find_relations(ev, bodies)
    return Resolution(calls, relations, memberships, project.needed_codes())


def resolve_memberships(project: Project, path: str) -> dict[str, Membership]:
    program = _begin_file(project, path)
    if program is None:
        return {}
    ev = Evaluator(project, program.language)
    return hierarchy.find_memberships(ev, hierarchy.type_bodies(ev, program))


def resolve_relations(project: Project, path: str) -> list[Relation]:
    program = _begin_file(project, path)
    if program is None:
        return []
    ev = Evaluator(project, program.language)
    return hierarchy.find_relations(ev, hierarchy.type_bodies(ev, program))


def resolve_sites(project: Project, path: str, sites: Sequence[Site]) -> list[Call]:
    """Resolve some of a file's sites, to just what `resolve` makes of them."""
    program = _begin_file(project, path)
    if program is None:
        return []
    ev = Evaluator(project, program.language)
    resolver = _SiteResolver(ev, program)
    outcomes: _Outcomes = {}
    for expression, _, _, spelled in sites:
        if (expression, spelled) not in outcomes:
            outcomes[expression, spelled] = resolver.outcomes(expression, spelled)
        if ev.met_limit or ev.met_cycle:  # then the sites before it have a say
            outcomes = _outcomes_of_all_sites(Evaluator(project, program.language), program)
            break
    return _calls_at(program, sites, outcomes)


def _begin_file(project: Project, path: str) -> Program | None:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _STACK_NEEDED))
    project.begin_file()
    return project.program(path)


def _outcomes_of_all_sites(ev: Evaluator, program: Program) -> _Outcomes:
    resolver = _SiteResolver(ev, program)
    outcomes: _Outcomes = {}
    for expression, _, _, spelled in program.sites:
        if (expression, spelled) not in outcomes:
            outcomes[expression, spelled] = resolver.outcomes(expression, spelled)
    return outcomes


def _calls_at(program: Program, sites: Sequence[Site], outcomes: _Outcomes) -> list[Call]:
    caller_ids = [unit_id(program.path, unit.key) for unit in program.units]
    return [
        (caller_ids[unit], line, outcome)
        for expression, line, unit, spelled in sites
        for outcome in outcomes[expression, spelled]
    ]


class _SiteResolver:
    """Resolves the sites of one program.

    A `callee` is the row of what is called, and `spelled` is its name in the source.
    """

    def __init__(self, ev: Evaluator, program: Program) -> None:
        self.ev = ev
        self.program = program
        self.rows = program.expressions

    def outcomes(self, expression: int, spelled: str) -> list[Outcome]:
        self.ev.begin_site()
        row = self.rows[expression]
        if row[0] == op.CALL:
            return self._resolve_call(row, spelled)
        return self._resolve_reference(expression, spelled)

    def _resolve_reference(self, expression: int, spelled: str) -> list[Outcome]:
        """Resolve a place where a function may be passed on, without being called."""
        functions = [
            value
            for value in self.ev.value(self.program, expression)
            if type(value) is Definition and _is_symbol_function(value.scope)
        ]
        if not functions:
            return []
        via = spelled.strip(":") or "passed"
        chosen = selection.choose(self.ev, functions, op.UNCOUNTED, ())
        return [Outcome(None, scope_id(function.scope), REFERENCE, via) for function in chosen]

    def _resolve_call(self, call: Expression, spelled: str) -> list[Outcome]:
        ev = self.ev
        count = call[1]
        recorded_callee = self.rows[call[2]]
        callee = ev.rules.written(self.program, recorded_callee)
        values = ev.value(self.program, call[2])
        given = []
        for argument in call[3:]:
            given.append(Later(self.program, argument))
        receivers: Values = ()
        if callee[0] == op.MEMBER:
            receivers = ev.value(self.program, callee[2])

        outcomes = self._constructions(values, count, given)
        functions, may_be_any, may_be_unnamed = self._functions(values)
        chosen = selection.choose(ev, functions, count, given)
        targets = {}
        for function in chosen:
            if function.scope.kind == "signature":
                may_be_any = True
            if function.scope.unit is not None:
                targets[scope_id(function.scope)] = function
            else:
                may_be_unnamed = True
        for target, function in targets.items():
            outcome = self._outcome_for(function, target, callee, receivers)
            if function.scope.flags & op.GENERATED_NAMES and function.scope.name != spelled:
                outcome = outcome._replace(certainty=POSSIBLE, via=CONVENTION)
            outcomes.append(outcome)

        guess = None
        if may_be_any or may_be_unnamed:
            # Short of a function, the call leads to the variables that hold the callee.
            variables, name, is_member = self._follow_aliases(callee, spelled)
            if not outcomes:
                via = self._via(callee, receivers, None)
                outcomes = [Outcome(None, variable, RESOLVED, via) for variable in variables]
            if may_be_any and (not variables or name != spelled or ANYTHING in receivers):
                if callee is not recorded_callee:
                    # Rules that choose for themselves have already weighed the receivers' types.
                    receivers = ()
                guess = guesses.by_name(ev, name, is_member, receivers, count)
        elif not outcomes:
            guess = guesses.beyond_library(ev, spelled, receivers, count)

        is_sure = (
            len(outcomes) == 1 and not guess and not guesses.may_be_library(ev, values, spelled)
        )
        if not is_sure or (given and self._any_rejects(chosen, given)):
            outcomes = [outcome._replace(certainty=POSSIBLE) for outcome in outcomes]
        if not chosen or not all(_is_plainly_named(function, spelled) for function in chosen):
            is_ours = bool(chosen) or may_be_any or may_be_unnamed
            outcomes += self._indirect_outcomes(callee, outcomes, is_ours=is_ours)
        if guess:
            outcomes.append(guess)
        return outcomes

    def _indirect_outcomes(
        self, callee: Expression, direct: list[Outcome], *, is_ours: bool
    ) -> list[Outcome]:
        """List what else a call leads to, where its callee is not just a function's own name."""
        outcomes = indirect.queued_tasks(self.ev, self.program, callee)
        if is_ours:
            outcomes += indirect.behind_variables(self.ev, self.program, callee)
        known = {outcome.target for outcome in direct}
        return [outcome for outcome in outcomes if outcome.target not in known]

    def _any_rejects(self, functions: list[Definition], given: list[Later]) -> bool:
        return any(selection.rejects_arguments(self.ev, function, given) for function in functions)

    def _constructions(self, values: Values, count: int, given: list[Later]) -> list[Outcome]:
        """Lead a call of a class to its constructors, or to the class itself if it has none."""
        ev = self.ev
        outcomes = []
        for value in values:
            if type(value) is not Definition or value.scope.kind != "class" or not value.scope.unit:
                continue
            if not ev.rules.types_are_called or value.scope.flags & op.INTERFACE:
                continue
            class_id = scope_id(value.scope)
            chosen = selection.choose(ev, ev.functions(value), count, given)
            targets = [scope_id(function.scope) for function in chosen if function.scope.unit]
            for target in dict.fromkeys(targets or [class_id]):
                outcomes.append(Outcome(None, target, RESOLVED, "constructor", class_id))
        return outcomes

    def _functions(self, values: Values) -> tuple[list[Definition], bool, bool]:
        """Sort out what a callee may be.

        Returns the functions, whether it may be any function at all, and whether it may be an
        object that has no method to run.
        """
        functions: list[Definition] = []
        may_be_any = not values
        may_be_object = False
        for value in values:
            if type(value) is Definition:
                if value.scope.kind in FUNCTIONS:
                    functions.append(value)
            elif type(value) is Instance:
                if called := self.ev.functions(value):
                    functions += called
                else:
                    may_be_object = True
            elif type(value) is not Library:
                may_be_any = True
        return functions, may_be_any, may_be_object

    def _outcome_for(
        self, function: Definition, target: int, callee: Expression, receivers: Values
    ) -> Outcome:
        """Describe a call that reaches this function, whose id is `target`."""
        context = function.context
        if function.scope.flags & op.CONSTRUCTOR and context and context.outer:
            made = context.outer.receiver
            if made:
                return Outcome(None, target, RESOLVED, "constructor", scope_id(made.scope))
        via = self._via(callee, receivers, function)
        if context is None or context.receiver is None:
            return Outcome(None, target, RESOLVED, via)

        owner = function.scope.parent
        if via == "class":
            is_own_class = self.rows[callee[2]][0] == op.CLASS_OF  # as `cls` is
            dispatches = is_own_class or is_interface(owner)
        else:
            dispatches = via not in ("super", "construction")
        sought_in = context.receiver.scope
        if owner and owner is not sought_in and owner.kind == "class" and via != "super":
            via += ", inherited"
        # What implements the interface that declares it need not know of one that embeds it.
        if self.ev.rules.implies_interfaces and owner and is_interface(owner):
            sought_in = owner
        return Outcome(None, target, RESOLVED, via, type_id(sought_in), dispatches)

    def _via(self, callee: Expression, receivers: Values, function: Definition | None) -> str:
        """Say how a call's target was found."""
        if callee[0] != op.MEMBER:
            if function and function.context and function.context.receiver:
                return "self"
            if function is None or function.scope.program is self.program:
                return "scope"
            return self.ev.rules.via(self.program, function.scope.program, callee)
        if Instance in map(type, receivers):
            return self._via_object(self.rows[callee[2]])
        for receiver in receivers:
            if type(receiver) is Definition and receiver.scope.kind != "module":
                return "class"
        return "import"

    def _via_object(self, receiver: Expression) -> str:
        """Say how the type of a receiver is known."""
        origin = receiver
        while origin[0] in _PASSING_ON:
            if origin[0] == op.PART and origin[1] == op.YIELDED:
                return "fixture"
            origin = self.rows[origin[2]]
        if origin[0] == op.CALL:
            makers = self.ev.value(self.program, origin[2])
            is_exact_class = origin is receiver and self.rows[origin[2]][0] != op.CLASS_OF
            if is_exact_class and all(map(_is_class, makers)):
                return "construction"
            return "return type"
        if origin[0] == op.MEMBER and origin[1].startswith(op.ARGUMENT):
            return "argument"
        return _VIA_BY_RECEIVER.get(origin[0], "variable")

    def _follow_aliases(self, callee: Expression, spelled: str) -> tuple[list[int], str, bool]:
        """Follow a callee through the variables and imports that stand for it.

        Returns the ids of the first variables that hold it, its name where the trail ends, and
        whether that is the name of a member.
        """
        variables: list[int] = []
        name = spelled
        is_member = False
        program = self.program
        context = None
        row = callee
        if callee[0] == op.VARIABLE:
            variables = [unit_id(program.path, callee[1])]
            row = self.rows[callee[2]]
        if row[0] == op.FIRST and _is_member_of_unknown(self.rows[row[3]]):
            return variables, _name_to_guess(self.rows[row[3]][1], spelled), True
        for _ in range(_MAX_ALIASES):
            if row[0] not in (op.NAME, op.MEMBER):
                break
            if row[0] == op.MEMBER:
                label = row[1]
                is_imported = program.expressions[row[2]][0] == op.IMPORT
                if row is callee and not label.startswith(op.ARGUMENT):
                    is_member = not is_imported
                if ANYTHING in self.ev.value(program, row[2], context):
                    name = _name_to_guess(label, spelled)
                    is_member = not is_imported
            declarations = self.ev.found_by(program, row, context)
            aliases = [alias for alias in declarations if type(alias) is Later]
            if aliases and not variables:
                variables = _variable_ids(aliases)
            if len(aliases) != 1:
                break
            program, number, context = aliases[0]
            row = program.expressions[number]
            if row[0] == op.VARIABLE:
                row = program.expressions[row[2]]
        return variables, name, is_member


def _is_symbol_function(scope: Scope) -> bool:
    """Tell whether a function is a unit. A component is that of its file, whose key is empty."""
    return scope.kind == "function" and scope.unit is not None


def _is_plainly_named(function: Definition, spelled: str) -> bool:
    """Tell whether a call names a function itself, so that no variable can stand between."""
    scope = function.scope
    if scope.name != spelled or scope.parent is None or scope.parent.kind == "function":
        return False
    is_inside_variable = scope.parent.kind == "module" and "." in (scope.unit or "")
    return not is_inside_variable


def _is_member_of_unknown(row: Expression) -> bool:
    return bool(row[0] == op.MEMBER and row[2] == op.UNKNOWN)


def _is_class(value: Value) -> bool:
    return type(value) is Definition and value.scope.kind == "class"


def _name_to_guess(label: str, spelled: str) -> str:
    """Pick the name to go by for a member of something unknown. A default export has none."""
    name = label.strip(".()!")
    if name == "default" or label == spelled:
        return spelled
    return name


def _variable_ids(declarations: list[Later]) -> list[int]:
    """List the ids of the variables among these declarations."""
    ids = []
    for program, number, _ in declarations:
        row = program.expressions[number]
        if row[0] == op.VARIABLE:
            ids.append(unit_id(program.path, row[1]))
    return list(dict.fromkeys(ids))
