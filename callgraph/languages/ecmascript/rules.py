"""JavaScript's and TypeScript's exports, globals and containers."""

from __future__ import annotations

import posixpath
from typing import TYPE_CHECKING

from callgraph import program as op
from callgraph.languages.ecmascript import WHOLE_MODULE, modules
from callgraph.program import Program, Scope
from callgraph.resolve import members
from callgraph.resolve.rules import Rules, effects, module_at, words
from callgraph.resolve.values import UNSURE, Definition, Lazy, Values, outside

if TYPE_CHECKING:
    from callgraph.resolve.evaluator import Evaluator

_PROMISES = words("Promise PromiseLike")
_SEQUENCES = words(
    """Array ReadonlyArray ArrayLike Set ReadonlySet Iterable Iterator IterableIterator Generator
    AsyncIterable AsyncIterator AsyncIterableIterator AsyncGenerator"""
)
_MAPS = words("Map ReadonlyMap WeakMap Record")
_TRANSPARENT = words("Partial Required Readonly NonNullable Omit Pick Exclude Extract NoInfer")
_GLOBALS = (_PROMISES | _SEQUENCES | _MAPS | _TRANSPARENT) | words(
    """AbortController AbortSignal ArrayBuffer BigInt Blob Boolean Buffer CustomEvent DataView Date
    Document Element Error Event EventTarget File FormData Function HTMLElement Headers Intl JSON
    Math Node Number Object Proxy RangeError ReadableStream Reflect RegExp Request Response String
    Symbol SyntaxError TextDecoder TextEncoder TransformStream TypeError URL URLSearchParams
    Uint8Array WeakRef WeakSet WebSocket WritableStream alert atob btoa clearInterval clearTimeout
    console crypto decodeURI decodeURIComponent document encodeURI encodeURIComponent fetch
    isFinite isNaN localStorage location navigator parseFloat parseInt performance process
    queueMicrotask requestAnimationFrame require setImmediate setInterval setTimeout
    sessionStorage structuredClone
    after afterAll afterEach before beforeAll beforeEach describe expect it jest test vi"""
)
_PLAIN_RESULTS = words("expect expectTypeOf fetch stringify parseInt parseFloat encodeURIComponent")


class EcmascriptRules(Rules):
    """Resolves the names of JavaScript and TypeScript."""

    constructors = ("constructor",)
    spreads_last_parameter = True
    implies_interfaces = True
    exports_explicitly = True
    scalars = words("string number boolean bigint symbol String Number Boolean RegExp")
    sequences = _SEQUENCES
    maps = _MAPS
    transparent = _TRANSPARENT
    plain_results = _PLAIN_RESULTS
    opaque = words("Object Function default map flatMap reduce then")
    unwraps = {op.AWAITED: _PROMISES}  # noqa: RUF012
    container_effects = effects(
        element="at find findLast get pop shift",
        same="concat filter reverse slice sort splice toReversed toSorted",
        keys="keys",
        values="values",
        pairs="entries",
    )
    visitors = words("every filter find findIndex findLast flatMap forEach map some then")

    def __init__(self, language: str) -> None:
        super().__init__(language)
        # Without types, people hang their own objects on a library's.
        self.fields_are_outside = language != "javascript"

    def module(self, ev: Evaluator, program: Program, name: str) -> Values:
        project = ev.project
        folder = posixpath.dirname(program.path)
        path = project.remember(
            ("node", folder, name), lambda: modules.locate(project, folder, name)
        )
        if path == modules.OUTSIDE:
            return outside(name)
        if path == modules.MAY_BE_OURS:
            return UNSURE
        return module_at(ev, path)

    def in_module(self, ev: Evaluator, module: Scope, name: str) -> list[Lazy]:
        return ev.declared(module, name)

    def module_member(self, ev: Evaluator, module: Scope, name: str) -> list[Lazy]:
        if exported := ev.declared(module, op.EXPORT + name):
            return exported
        module_exports = ev.declared(module, op.EXPORT + WHOLE_MODULE)
        if name in (WHOLE_MODULE, "default"):
            return module_exports or [(Definition(module),)]
        if module_exports:
            return members.find(ev, ev.force_all(module_exports), name)
        if module.parent:  # in `declare namespace`, all is exported
            return ev.declared(module, name)
        return members.starred(ev, module, name)

    def free_name(self, ev: Evaluator, program: Program, name: str) -> list[Lazy]:
        if name == "exports":
            return [(Definition(program.scopes[0]),)]
        if name in _GLOBALS:
            return [outside(name)]
        return []


rules = EcmascriptRules
