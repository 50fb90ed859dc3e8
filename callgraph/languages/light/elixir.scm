((call target: (identifier) @_form (arguments . (alias) @name) (do_block) @body) @module
  (#any-of? @_form "defmodule" "defprotocol"))
((call target: (identifier) @_form (arguments . (alias) @name (keywords)? @trait) (do_block) @body) @impl
  (#eq? @_form "defimpl"))
((call
  target: (identifier) @_form
  (arguments
    . [(identifier) @name
       (call target: (identifier) @name)
       (binary_operator left: [(identifier) @name (call target: (identifier) @name)] operator: "when")])
  (do_block)? @body) @function
  (#any-of? @_form
    "def" "defp" "defmacro" "defmacrop" "defguard" "defguardp" "defdelegate" "defn" "defnp"))
((call target: (identifier) @_form (arguments . (string) @name) (do_block) @body) @test
  (#any-of? @_form "test" "property"))

((unary_operator operator: "@" operand: (call target: (identifier) @_attribute)) @comment
  (#any-of? @_attribute "doc" "moduledoc" "typedoc"))
((unary_operator operator: "@" operand: (call target: (identifier) @_attribute)) @decorator
  (#any-of? @_attribute "spec" "impl" "deprecated" "tag"))
((unary_operator operator: "@" operand: (call target: (identifier) @_attribute)) @inert
  (#any-of? @_attribute "spec" "type" "typep" "opaque" "callback" "macrocallback"))
; A spec repeats the function's name, and follows it through a rename.
((call
  target: (identifier) @_attribute
  (arguments (binary_operator left: (call target: (identifier) @layout))))
  (#eq? @_attribute "spec"))
(comment) @comment

((call
  target: (identifier) @_form
  (arguments . (alias) @import (keywords (pair value: (alias) @alias))?))
  (#any-of? @_form "alias" "require"))
((call
  target: (identifier) @_form
  (arguments . (dot left: (alias) @import right: (tuple (alias) @import))))
  (#eq? @_form "alias"))
((call target: (identifier) @call)
  (#not-any-of? @call "def" "defp" "defmodule" "defmacro" "doc" "moduledoc" "if" "case"))
(unary_operator operator: "@" operand: (call target: (identifier) @inert))
(dot left: (alias) @qualifier right: (identifier) @call)
(call target: (dot left: [(identifier) (call) (dot) (unary_operator)] right: (identifier) @member) (arguments))
(binary_operator operator: "|>" right: (identifier) @call)
(unary_operator operator: "&" operand: (binary_operator left: (identifier) @call operator: "/"))
