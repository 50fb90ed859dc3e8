"""How sure a call is in a light language, and what the commands say of it."""

import json

import pytest

from gitmem.api import Gitmem, TargetError


def test_a_name_that_may_be_a_variable_or_another_file_s_is_only_possible(check):
    check(
        {
            "a.lua": """
                local function fee() end
                local M = {}
                function M.send() end
                function plain()
                  fee() -- => fee
                  M.send() -- => M.send
                  other.send() -- => ?M.send
                  track() -- => ?track
                  print() -- => none
                end
                function shadowed(fee, M)
                  fee() -- => ?fee
                  M.send() -- => ?M.send
                end
                """,
            "b.lua": "function track() end",
            "c.jl": "print() = 1",
        }
    )


def test_a_module_is_found_by_its_full_name_or_its_alias(check):
    check(
        {
            "postage.ex": "defmodule Shop.Postage do\n  def map(x), do: x\nend",
            "other.ex": "defmodule Other.Rates do\n  def map(x), do: x\nend",
            "till.ex": """
                defmodule Till do
                  alias Shop.Postage
                  alias Shop.Postage, as: P
                  alias Other.{Zones, Rates}
                  def total(x) do
                    Shop.Postage.map(x) # => Shop.Postage.map
                    Postage.map(x) # => Shop.Postage.map
                    P.map(x) # => Shop.Postage.map
                    Rates.map(x) # => Other.Rates.map
                    Enum.map(x) # => none
                    x.map(1) # => ?Shop.Postage.map ?Other.Rates.map
                  end
                end
                """,
            "used.ex": """
                defmodule Used do
                  use Aliases
                  def f, do: Postage.map(1) # => ?Shop.Postage.map ?Other.Rates.map
                end
                """,
            "A.hs": "module Shop.A where\nfee = 1\n",
            "B.hs": """
                module B where
                import qualified Shop.A as A
                import qualified Data.Map as M
                a = A.fee -- => fee
                b = M.fee -- => none
                c = fee -- => ?fee
                d fee = fee -- => none
                """,
        }
    )


def test_an_override_is_a_possible_target(check):
    check(
        {
            "a.dart": """
                class A {
                  void send() {}
                  void run() {
                    send(); // => A.send ?B.send
                  }
                }
                """,
            "b.dart": "class B extends A { void send() {} }",
        }
    )


def test_a_bare_name_is_not_surely_a_method_that_needs_its_object(check):
    check({"a.R": "A <- R6Class(public = list(print = function() {\n  print(1) # => ?A.print\n}))"})


def test_a_file_that_crashes_its_grammar_costs_only_itself(repo):
    crashing = "fee();\n" + '"${' * 600
    repo.commit("Add", {"a.pl": "sub fee { 1 }\n", "b.pl": "sub f { fee() }\n", "c.pl": crashing})
    report = Gitmem(repo.path).callers("a.pl:fee")
    assert [site["path"] for site in report["callers"]] == ["b.pl"]
    assert [line["path"] for line in report["unread"]] == ["c.pl"]
    assert "c.pl" in [hit["path"] for hit in Gitmem(repo.path).search("fee")["results"]]


def test_terraform_sees_its_own_folder_alone(check):
    check(
        {
            "a/variables.tf": 'variable "name" {}\nvariable "key" {}',
            "b/variables.tf": 'variable "name" {}\nvariable "size" {}',
            "a/main.tf": """
                resource "queue" "q" {
                  a = var.name # => a/variables.tf:var.name
                  b = var.size # => none
                  c = each.key # => none
                }
                """,
        }
    )


def test_a_caseless_name_is_found_in_any_case(check):
    check({"fee.cmake": "function(Add_Fee)\nendfunction()", "a.cmake": "ADD_FEE() # => ?Add_Fee"})


def test_a_later_definition_in_ocaml_is_not_sure(check):
    links = check(
        {"a.ml": "open B\nlet a () = fee 1 (* -- => ?fee\n*)\nlet fee x = x\nlet b () = fee 1"}
    )
    (fee,) = links.named("fee")
    assert [link.certainty for link in links.callers(fee)] == ["possible", "resolved"]


def test_callers_never_look_complete(repo, cli):
    repo.commit(
        "Add",
        {
            "a.clj": "(defn heavy? [x] x)\n(defn unused [x] x)\n",
            "b.clj": "(defn all [xs] (filter heavy? xs))\n",
        },
    )
    report = json.loads(cli(repo, "callers", "heavy?", "--json").stdout)
    assert report["by_name_alone"]
    assert [(line["path"], line["line"]) for line in report["mentions"]] == [("b.clj", 1)]
    screen = cli(repo, "callers", "unused").stdout
    assert "may be missing" in screen
    assert "No callers" not in screen


def test_a_call_from_a_light_language_into_a_deep_one_is_a_mention(repo):
    repo.commit("Add", {"A.java": "class A { void send() {} }\n", "b.scala": "val b = a.send()\n"})
    assert [line["path"] for line in Gitmem(repo.path).callers("send")["mentions"]] == ["b.scala"]


def test_a_symbol_s_own_clauses_are_no_mentions_of_it(repo):
    repo.commit("Add", {"a.erl": "-spec fee(a) -> b.\nfee(a) -> 1;\nfee(_) -> 2.\n"})
    assert Gitmem(repo.path).callers("fee")["mentions"] == []


def test_a_review_names_the_calls_that_a_rename_leaves_behind(repo, cli):
    text = "function fee() end\nfunction total()\n  return fee()\nend\n"
    repo.commit("Add", {"a.lua": text, "b.jl": "fee() = 1\n"})
    repo.write({"a.lua": text.replace("fee", "charge", 1)})
    (broken,) = json.loads(cli(repo, "why", "--diff", "--json").stdout)["broken"]
    assert [(use["path"], use["line"]) for use in broken["uses"]] == [("a.lua", 3)]

    # With a namesake, the call may be of that one.
    repo.write({"c.lua": "function fee(a, b) return a + b end\n"})
    report = json.loads(cli(repo, "why", "--diff", "--json").stdout)
    assert report["broken"] == []


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({"a.R": "as.fee <- function() 1\n", "b.R": "f <- function() as.fee()\n"}, "as.fee"),
        ({"a.lua": "function M.init() end\n", "b.lua": "function f() a.init() end\n"}, "init"),
    ],
)
def test_why_finds_callers_without_an_index(repo, files, name):
    repo.commit("Add", files)
    assert [site["symbol"] for site in Gitmem(repo.path).why(name)["called_by"]] == ["f"]


def test_a_build_file_s_symbol_gives_way_to_the_program_s(repo):
    repo.commit(
        "Add", {"Makefile": "build:\n\ttrue\nlint:\n\ttrue\n", "a.py": "def build(): ...\n"}
    )
    gitmem = Gitmem(repo.path)
    assert gitmem.why("build")["symbol"]["path"] == "a.py"
    assert gitmem.why("Makefile:build")["symbol"]["kind"] == "target"
    assert gitmem.why("lint")["symbol"]["path"] == "Makefile"
    repo.commit("Add another", {"b.lua": "function build() end\n"})
    with pytest.raises(TargetError, match="3 symbols"):
        Gitmem(repo.path).why("build")
