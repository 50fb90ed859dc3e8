"""Show how the cost of resolving grows with classes, mixins and subclasses, in each language.

An application is made up at two sizes, one ten times the other. Each unit of size adds a mixin of
twelve methods and two subclasses, which override one inherited method and call three. The shapes:

    modular   every ten mixins have a base class of their own, as an application's parts do
    one base  a single base class has all the mixins, and every subclass derives from it

Only resolving and storing are timed, in CPU seconds: parsing is done once a file.
"""

import argparse
import contextlib
import time
from typing import NamedTuple

from benchmarks.harness import describe_machine, print_table
from callgraph.parser import ParserPool
from callgraph.sources import Sources
from callgraph.store import Store
from callgraph.update import update

METHODS = 12
MIXINS_OF_A_MODULAR_BASE = 10


class Dialect(NamedTuple):
    """Templates for one language. `uses` are the imports, and `mixins` the names of supertypes."""

    extension: str
    mixin: str
    method: str
    base: str
    subclass: str
    use: str = ""
    mix_in: str = "{name}"
    separator: str = ", "
    call: str = "{name}();"


DIALECTS = {
    "Python": Dialect(
        "py",
        "class {name}:\n{methods}",
        "    def {name}(self): pass\n",
        "{uses}class {name}({mixins}): pass\n",
        "{uses}class {name}({base}):\n    def {override}(self):\n        {calls}\n",
        use="from {module} import {name}\n",
        call="self.{name}();",
    ),
    "TypeScript": Dialect(
        "ts",
        "export interface {name} {{\n{methods}}}\n",
        "  {name}(): void;\n",
        "{uses}export abstract class {name} implements {mixins} {{}}\n",
        "{uses}export class {name} extends {base} {{\n  {override}() {{ {calls} }}\n}}\n",
        use="import {{ {name} }} from './{module}';\n",
        call="this.{name}();",
    ),
    "Go": Dialect(
        "go",
        "package app\ntype {name} struct{{}}\n{methods}",
        "func (m {owner}) {name}() {{}}\n",
        "package app\ntype {name} struct {{\n{mixins}\n}}\n",
        "package app\ntype {name} struct {{ {base} }}\n"
        "func (m {name}) {override}() {{ {calls} }}\n",
        separator="\n",
        call="m.{name}();",
    ),
    "Rust": Dialect(
        "rs",
        "pub trait {name} {{\n{methods}}}\n",
        "    fn {name}(&self) {{}}\n",
        "{uses}pub trait {name}: {mixins} {{}}\n",
        "{uses}pub trait {name}: {base} {{\n    fn {override}(&self) {{ {calls} }}\n}}\n",
        use="use crate::{module}::{name};\n",
        separator=" + ",
        call="self.{name}();",
    ),
    "Java": Dialect(
        "java",
        "package app;\ninterface {name} {{\n{methods}}}\n",
        "  default void {name}() {{}}\n",
        "package app;\nclass {name} implements {mixins} {{}}\n",
        "package app;\nclass {name} extends {base} {{\n"
        "  public void {override}() {{ {calls} }}\n}}\n",
    ),
    "Kotlin": Dialect(
        "kt",
        "package app\ninterface {name} {{\n{methods}}}\n",
        "  fun {name}() {{}}\n",
        "package app\nopen class {name} : {mixins}\n",
        "package app\nclass {name} : {base}() {{\n  override fun {override}() {{ {calls} }}\n}}\n",
    ),
    "C#": Dialect(
        "cs",
        "namespace App;\ninterface {name} {{\n{methods}}}\n",
        "  void {name}() {{}}\n",
        "namespace App;\ninterface {name} : {mixins} {{}}\n",
        "namespace App;\ninterface {name} : {base} {{\n  void {override}() {{ {calls} }}\n}}\n",
    ),
    "Swift": Dialect(
        "swift",
        "protocol {name} {{}}\nextension {name} {{\n{methods}}}\n",
        "  func {name}() {{}}\n",
        "class {name}: {mixins} {{}}\n",
        "class {name}: {base} {{\n  func {override}() {{ {calls} }}\n}}\n",
    ),
    "C++": Dialect(
        "hpp",
        "struct {name} {{\n{methods}}};\n",
        "  virtual void {name}() {{}}\n",
        "{uses}struct {name} : {mixins} {{}};\n",
        "{uses}struct {name} : {base} {{\n  void {override}() {{ {calls} }}\n}};\n",
        use='#include "{module}.hpp"\n',
    ),
    "Ruby": Dialect(
        "rb",
        "module {name}\n{methods}end\n",
        "  def {name}; end\n",
        "class {name}\n{mixins}\nend\n",
        "class {name} < {base}\n  def {override}\n    {calls}\n  end\nend\n",
        mix_in="  include {name}",
        separator="\n",
    ),
    "PHP": Dialect(
        "php",
        "<?php\ntrait {name} {{\n{methods}}}\n",
        "  function {name}() {{}}\n",
        "<?php\nclass {name} {{ use {mixins}; }}\n",
        "<?php\nclass {name} extends {base} {{\n  function {override}() {{ {calls} }}\n}}\n",
        call="$this->{name}();",
    ),
}


def application(dialect, size, mixins_of_a_base):
    """The files of an application with `size` mixins, and twice as many subclasses."""
    texts = {}
    for number in range(size):
        mixin = f"Mix{number}"
        names = [f"m{number}x{method}" for method in range(METHODS)]
        methods = "".join(dialect.method.format(name=name, owner=mixin) for name in names)
        texts[mixin] = dialect.mixin.format(name=mixin, methods=methods)
        base = f"Base{number // mixins_of_a_base}"
        for subclass in (f"Model{number}a", f"Model{number}b"):
            texts[subclass] = dialect.subclass.format(
                name=subclass,
                base=base,
                uses=dialect.use.format(name=base, module=base.lower()),
                override=names[0],
                calls=" ".join(dialect.call.format(name=name) for name in names[1:4]),
            )
    for first in range(0, size, mixins_of_a_base):
        base = f"Base{first // mixins_of_a_base}"
        mixins = [f"Mix{number}" for number in range(first, min(first + mixins_of_a_base, size))]
        texts[base] = dialect.base.format(
            name=base,
            uses="".join(dialect.use.format(name=mixin, module=mixin.lower()) for mixin in mixins),
            mixins=dialect.separator.join(dialect.mix_in.format(name=mixin) for mixin in mixins),
        )
    files = {f"src/{name.lower()}.{dialect.extension}": text for name, text in texts.items()}
    if dialect.extension == "rs":
        files["Cargo.toml"] = '[package]\nname = "app"\n'
        files["src/lib.rs"] = "".join(f"mod {name.lower()};\n" for name in texts)
    return {path: text.encode() for path, text in files.items()}


def seconds_to_resolve(parsers, files, calls):
    """The least CPU time of three builds. It fails unless all the `calls` were resolved."""
    with contextlib.closing(Sources(parsers)) as sources:
        sources.update(files)
        found = sources.store.count_resolved()
        if found < calls:
            raise SystemExit(f"only {found} of {calls} calls were resolved in {min(files)}")
        times = []
        for _ in range(3):
            with contextlib.closing(Store()) as store:
                start = time.process_time()
                update(store, sources)
                times.append(time.process_time() - start)
        return min(times)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("languages", nargs="*", help=f"of: {', '.join(DIALECTS)}")
    parser.add_argument("--size", type=int, default=20, help="mixins of the smaller application")
    options = parser.parse_args()
    if unknown := set(options.languages) - set(DIALECTS):
        parser.error(f"no such language: {', '.join(sorted(unknown))}")
    table = []
    with ParserPool() as parsers:
        for language in options.languages or DIALECTS:
            row = [language]
            for is_modular in (True, False):
                times = []
                for size in (options.size, 10 * options.size):
                    width = MIXINS_OF_A_MODULAR_BASE if is_modular else size
                    files = application(DIALECTS[language], size, width)
                    times.append(seconds_to_resolve(parsers, files, calls=6 * size))
                row += [f"{times[0]:.3f}", f"{times[1]:.3f}", f"{times[1] / times[0]:.1f}"]
            table.append(row)
    print(describe_machine())
    columns = ["small", "ten times", "ratio"]
    shapes = [f"{shape}: {column}" for shape in ("Modular", "One base") for column in columns]
    print_table(["Language", *shapes], table)


if __name__ == "__main__":
    main()
