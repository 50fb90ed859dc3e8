((source (list_lit . (sym_lit) @_form . (sym_lit name: (_) @package))) (#eq? @_form "ns"))
((list_lit . (sym_lit name: (_) @_form) . (sym_lit name: (_) @name)) @function
  (#any-of? @_form "defn" "defn-" "defmacro" "defmulti" "defmethod" "definline"))
((list_lit . (sym_lit name: (_) @_form) . (sym_lit name: (_) @name)) @class
  (#any-of? @_form "defprotocol" "defrecord" "deftype" "definterface"))
((list_lit . (sym_lit name: (_) @_form) . (sym_lit name: (_) @name)) @test
  (#any-of? @_form "deftest" "defspec"))
((list_lit . (sym_lit name: (_) @_form) . (sym_lit name: (_) @name)) @variable
  (#any-of? @_form "def" "defonce"))
((list_lit . (sym_lit name: (_) @_form) (list_lit . (sym_lit name: (_) @name) . (vec_lit)) @function)
  (#any-of? @_form "defprotocol" "defrecord" "deftype" "definterface"))
[(comment) (dis_expr)] @comment

((vec_lit . (sym_lit) @import (kwd_lit) @_as . (sym_lit) @alias) (#eq? @_as ":as"))
(list_lit . (sym_lit name: (_) @call))
(anon_fn_lit . (sym_lit name: (_) @call))
(sym_lit namespace: (_) @qualifier name: (_) @call)
((list_lit . (sym_lit) @_form . (_) (sym_lit name: (_) @call))
  (#any-of? @_form "->" "->>" "some->" "some->>"))
[(quoting_lit) (dis_expr)] @inert
