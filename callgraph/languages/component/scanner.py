"""Find the scripts of a page or a component, and the expressions and tags of its template.

The grammars of these formats give up on a whole file at a custom block or a newer tag. Tags and
braces are all that must be known here, so one tolerant scan serves the four of them.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from callgraph.embedded import Code, Span, Use, blank

_TAG = rb"<!--|</(?P<closed>[^\s<>]*)\s*>|<(?P<opened>[A-Za-z][^\s<>/{]*|(?=>))"
_NEXT_IN_MARKUP = {
    # Most of a page's tags are of no interest.
    "html": re.compile(
        rb"(?i)<!--|<(?P<opened>(?:script|style|textarea)(?=[\s>])|"
        rb"[a-z][\w-]*+(?=[^<>]*?\son[a-z]+\s*=))"
    ),
    "vue": re.compile(_TAG + rb"|\{\{(?P<interpolated>(?s:(?!\{\{).)*?)\}\}"),
    "svelte": re.compile(_TAG + rb"|\{"),
    "astro": re.compile(_TAG + rb"|[{}]"),
}
_NEXT_IN_TAG = re.compile(
    rb"(?P<end>/?>|\Z|(?=<))|(?P<brace>\{)|(?P<name>[^\s<>={/\"']+)(?P<equals>\s*=\s*)?"
)
_PLAIN_VALUE = re.compile(rb""""([^"]*)"?|'([^']*)'?|((?:[^\s/>]|/(?!>))*)""")
_NEXT_IN_CODE = re.compile(
    rb"""(?sx) [{}`] | "(?:[^"\\\n]|\\.)*+"? | '(?:[^'\\\n]|\\.)*+'? | //[^\n]* | /\*.*?(?:\*/|\Z)
    | [(,=:!&|?]\s*+/(?![/*])(?:[^/\\\n]|\\.)++/ | <(?=[A-Za-z>])"""
)
_NEXT_IN_TEMPLATE_STRING = re.compile(rb"(?s)\\.|`|\$\{")
# What a `<` follows where it opens an element, and compares nothing.
_BEFORE_ELEMENT = re.compile(rb"(?:\A|[(\[{,?:&|=>]|\breturn)\Z")
_LOCAL_NAMES = re.compile(
    rb"(?<![\w$])([\w$]++)\s*=>|\(([^()]*)\)\s*=>|\b(?:const|let)\s+([\w$]+|[{\[][^=;]*[}\]])\s*="
)
_FRONTMATTER = re.compile(rb"(?s)\s*+---(.*?)(?:\n[ \t]*---|\Z)")
_SCRIPT_TYPE = re.compile(
    rb"(?i)|module|(?:text|application)/(?:(?:java|ecma|type)script|babel|jsx)"
)
_GRAMMARS = {b"": "javascript", b"js": "javascript", b"jsx": "javascript"}
_GRAMMARS |= {b"ts": "typescript", b"typescript": "typescript", b"tsx": "tsx"}
# What a server's template engine fills in. Group 1 stands for a value, the rest for a statement.
_SERVER_TAG = re.compile(rb"(\{\{[^{}\n]*\}\}|<%=[^%\n]*%>)|\{%[^%\n]*%\}|<%[^%\n]*%>")

_EVENT = re.compile(rb"(?i)on(?!ly|line|ce$)")
_VUE_LOOP = re.compile(rb"(?s)\s*\(?(.*?)\)?\s(?:in|of)\s")
_SVELTE_BLOCK = re.compile(rb"\s*(?P<sign>[#:@]?)(?P<keyword>(?<=[#:@])(?:else\s+if|\w+))?")
_SVELTE_CLAUSE = re.compile(rb"\s(?:as(?!\s+const\b)|then|catch)\b")
_SVELTE_END = re.compile(rb"\{\s*/[a-z]+\s*\}")
_SVELTE_APPLIED = (b"use", b"transition", b"in", b"out", b"animate")
_VOID = re.compile(rb"area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr")
_MAX_NESTING = 100


class _Attribute(NamedTuple):
    name: bytes
    start: int
    value: bytes
    value_start: int
    # What its braces hold.
    uses: list[Use]


def find_code(language: str, source: bytes) -> Code:
    scanner = _Scanner(language, source)
    uses = scanner.scan()
    text = source
    if language == "html":
        text = _without_server_tags(source, scanner.scripts)
    # Of the grammars that its scripts ask for, the last in this order reads the others too.
    grammar = max(scanner.grammars, key=["javascript", "typescript", "tsx"].index)
    return Code(grammar, text, uses, scanner.scripts)


def _without_server_tags(source: bytes, scripts: list[Span]) -> bytes:
    text = bytearray(source)
    for start, end in scripts:
        for tag in _SERVER_TAG.finditer(source, start, end):
            blank(text, *tag.span())
            if tag[1]:
                text[tag.start()] = ord("0")
    return bytes(text)


class _Scanner:
    """Reads a file once, from its start to its end. Each method reads on from `position`."""

    def __init__(self, language: str, source: bytes) -> None:
        self.language = language
        self.source = source
        self.position = 0
        self.scripts: list[Span] = []
        self.grammars = {"javascript"}
        # The tags that began the open scopes.
        self._scopes: list[bytes] = []
        self._nesting = 0

    def scan(self) -> list[Use]:
        if self.language == "astro":
            self.grammars.add("typescript")
            if frontmatter := _FRONTMATTER.match(self.source):
                self.scripts.append(frontmatter.span(1))
                self.position = frontmatter.end()
        return list(self._markup())

    def _next(self, pattern: re.Pattern[bytes]) -> re.Match[bytes] | None:
        """Move past the next match, or else to the end."""
        match = pattern.search(self.source, self.position)
        self.position = match.end() if match else len(self.source)
        return match

    # Markup

    def _markup(self, *, one_element: bool = False) -> Iterator[Use]:
        depth = 0
        while token := self._next(_NEXT_IN_MARKUP[self.language]):
            if token[0] == b"<!--":
                self._next(re.compile(rb"-->"))
            elif token.lastgroup == "opened":
                is_open, uses = self._element(token, is_outermost=depth == 0)
                depth += is_open
                yield from uses
            elif token.lastgroup == "closed":
                depth = max(depth - 1, 0)
                if self._scopes[-1:] == [token["closed"]]:
                    self._scopes.pop()
                    yield Use("close", token.start())
            elif token.lastgroup == "interpolated":
                yield Use("expression", token.start("interpolated"), token["interpolated"])
            elif token[0] == b"{":
                yield from self._svelte_block() if self.language == "svelte" else self._braces()
            elif one_element:  # the expression ends, and has left a tag open
                self.position = token.start()
                return
            if one_element and depth == 0:
                return

    def _element(self, tag: re.Match[bytes], *, is_outermost: bool) -> tuple[bool, list[Use]]:
        """Read an opening tag. Returns whether its element stays open, and what the tag uses."""
        name = tag["opened"]
        if self.language == "html":
            name = name.lower()
        attributes, is_closed = self._attributes()
        values = {attribute.name.lower(): attribute.value for attribute in attributes}
        is_open = not is_closed and not _VOID.fullmatch(name)
        if is_open and self._holds_no_markup(name, values, is_outermost):
            start = self.position
            closing = self._next(re.compile(rb"(?i)</%b\s*>" % re.escape(name)))
            if name == b"script":
                self._add_script(values, start, closing.start() if closing else self.position)
            is_open = False

        uses = [use for attribute in attributes for use in self._uses_in(attribute)]
        if name and self.language != "html":
            uses.insert(0, Use("tag", tag.start("opened"), name))
        # An inner element of the same name gets a scope too, so that its end closes no other.
        if any(use.kind == "names" for use in uses) or self._scopes[-1:] == [name]:
            uses.insert(0, Use("open", tag.start()))
            if is_open:
                self._scopes.append(name)
            else:
                uses.append(Use("close", self.position))
        return is_open, uses

    def _holds_no_markup(self, name: bytes, values: dict[bytes, bytes], is_outermost: bool) -> bool:
        if name in (b"script", b"style") or b"v-pre" in values or b"is:raw" in values:
            return True
        if self.language == "vue" and is_outermost:  # a custom block, or a template in Pug
            return name != b"template" or values.get(b"lang", b"html") != b"html"
        return self.language == "html" and name == b"textarea"

    def _add_script(self, values: dict[bytes, bytes], start: int, end: int) -> None:
        grammar = _GRAMMARS.get(values.get(b"lang", b""))
        if grammar and start < end and _SCRIPT_TYPE.fullmatch(values.get(b"type", b"")):
            self.grammars.add(grammar)
            self.scripts.append((start, end))

    # Attributes

    def _attributes(self) -> tuple[list[_Attribute], bool]:
        """Read the rest of a tag. Returns its attributes, and whether it closes itself."""
        attributes = []
        while (token := self._next(_NEXT_IN_TAG)) and token.lastgroup != "end":
            start = self.position
            value = b""
            uses: list[Use] = []
            if token["brace"] and self._has_braces:
                uses = self._svelte_block() if self.language == "svelte" else self._braces()
            elif token["equals"]:
                start, value, uses = self._value()
            attributes.append(_Attribute(token["name"] or b"", token.start(), value, start, uses))
        return attributes, token is not None and token[0] == b"/>"

    @property
    def _has_braces(self) -> bool:
        return self.language in ("svelte", "astro")

    def _value(self) -> tuple[int, bytes, list[Use]]:
        """Read an attribute's value. Returns where its text starts, that text, and what it uses."""
        start = self.position
        opening = self.source[start : start + 1]
        uses: list[Use] = []
        if opening == b"{" and self._has_braces:
            self.position += 1
            return start, b"", self._braces()
        if opening == b"`" and self.language == "astro":
            self.position += 1
            self._skip_template_string()
            return start, b"", [Use("expression", start, self.source[start : self.position])]
        if opening in (b'"', b"'") and self.language == "svelte":
            self.position += 1
            while (token := self._next(re.compile(rb"[{%b]" % opening))) and token[0] == b"{":
                uses += self._braces()
            return start + 1, self.source[start + 1 : self.position - 1], uses
        value = self._next(_PLAIN_VALUE)
        assert value and value.lastindex  # the pattern matches anywhere
        return value.start(value.lastindex), value[value.lastindex], uses

    def _uses_in(self, attribute: _Attribute) -> Iterator[Use]:
        name, start, value, value_start, uses = attribute
        if self.language == "vue":
            yield from _vue_directive(name, value, value_start)
            return
        is_event = _EVENT.match(name)
        if is_event and value and not uses:
            yield Use("handler", value_start, value)
        directive, colon, argument = name.partition(b"|")[0].partition(b":")
        if colon and directive in _SVELTE_APPLIED and self.language == "svelte":
            yield Use("handler", start + len(directive) + 1, argument)
        if colon and directive == b"let":
            bound = uses[0] if uses else Use("names", start, argument)
            yield bound._replace(kind="names")
        elif is_event and len(uses) == 1:
            yield uses[0]._replace(kind="handler")
        else:
            yield from uses

    # Code in braces

    def _braces(self) -> list[Use]:
        """Read an expression and its closing brace. In Astro it may hold elements, shown as 0."""
        start = self.position
        pieces: list[bytes] = []
        inner: list[Use] = []
        resumed = start
        for element_start in self._elements_in_code():
            code = self.source[resumed:element_start]
            for names in _LOCAL_NAMES.finditer(code):
                inner.append(Use("names", resumed, names[names.lastindex or 0]))
            self.position = element_start
            inner += self._markup(one_element=True)
            stand_in = b"0" if code.strip() or not pieces else b""
            pieces += [code, stand_in.ljust(self.position - element_start)]
            resumed = self.position
        pieces.append(self.source[resumed : self.position].removesuffix(b"}"))
        expression = Use("expression", start, b"".join(pieces))
        if not inner:
            return [expression]
        return [expression, Use("open", start), *inner, Use("close", self.position)]

    def _elements_in_code(self) -> Iterator[int]:
        """Move past the brace that ends some code, stopping at each `<` that opens an element."""
        self._nesting += 1
        depth = 1
        # The last code that was passed, less comments.
        before = b""
        while depth:
            start = self.position
            token = self._next(_NEXT_IN_CODE)
            if token is None:
                break
            before = self.source[start : token.start()].strip() or before
            if token[0].startswith((b"//", b"/*")):
                continue
            opens_element = token[0] == b"<" and _BEFORE_ELEMENT.search(before[-8:])
            before = token[0]
            if token[0] == b"{":
                depth += 1
            elif token[0] == b"}":
                depth -= 1
            elif self._nesting > _MAX_NESTING:
                continue
            elif token[0] == b"`":
                self._skip_template_string()
            elif opens_element and self.language == "astro":
                yield token.start()
                before = b">"
        self._nesting -= 1

    def _skip_template_string(self) -> None:
        while (token := self._next(_NEXT_IN_TEMPLATE_STRING)) and token[0] != b"`":
            if token[0] == b"${":
                list(self._elements_in_code())

    def _svelte_block(self) -> list[Use]:
        """Read what a brace opens: an expression, or a tag such as `{#each a as b}` or `{/if}`."""
        if end := _SVELTE_END.match(self.source, self.position - 1):
            self.position = end.end()
            return [Use("close", end.start())]
        head = _SVELTE_BLOCK.match(self.source, self.position)
        assert head  # the pattern matches anywhere
        self.position = head.end()
        (expression,) = self._braces()
        opening = [Use("open", head.start())] if head["sign"] == b"#" else []
        return _svelte_uses(head["keyword"], expression, opening)


def _svelte_uses(keyword: bytes | None, expression: Use, opening: list[Use]) -> list[Use]:
    _, start, text = expression
    if keyword in (b"const", b"then", b"catch"):
        return [Use("names", start, text)]
    if keyword == b"snippet":
        name, _, parameters = text.rstrip().removesuffix(b")").partition(b"(")
        parameters_start = start + len(name) + 1
        return [Use("names", start, name), *opening, Use("names", parameters_start, parameters)]
    if keyword in (b"each", b"await") and (clause := _SVELTE_CLAUSE.search(text)):
        names, bracket, key = text[clause.end() :].partition(b"(")
        names_start = start + clause.end()
        return [
            Use("expression", start, text[: clause.start()]),
            *opening,
            Use("names", names_start, names),
            Use("expression", names_start + len(names), bracket + key),
        ]
    return [expression, *opening]


def _vue_directive(name: bytes, value: bytes, start: int) -> Iterator[Use]:
    if name == b"v-for" and (loop := _VUE_LOOP.match(value)):
        yield Use("expression", start + loop.end(), value[loop.end() :])
        yield Use("names", start + loop.start(1), loop[1])
    elif name.startswith((b"#", b"v-slot", b"slot-scope")):
        yield Use("names", start, value)
    elif name.startswith((b"@", b"v-on:")):
        yield Use("handler", start, value)
    elif name.startswith((b":", b".", b"v-")):
        yield Use("expression", start, value)
