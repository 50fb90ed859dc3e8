(binary_operator
  lhs: [(identifier) (string)] @name
  operator: ["<-" "<<-" "="]
  rhs: (function_definition body: (_) @body)) @function
((binary_operator
  lhs: (identifier) @name
  operator: ["<-" "="]
  rhs: (call function: (_) @_maker)) @class
  (#match? @_maker "(R6Class|setRefClass|setClass|new_class|ggproto)$"))
((call
  function: (identifier) @_holder
  arguments: (arguments (argument name: (identifier) @name value: (function_definition body: (_) @body)) @function @attached))
  (#any-of? @_holder "list" "ggproto"))
((call function: (identifier) @_form arguments: (arguments . (argument value: (string) @name))) @function
  (#any-of? @_form "setGeneric" "setMethod"))
((call function: (identifier) @_form arguments: (arguments . (argument value: (string) @name))) @test
  (#any-of? @_form "test_that" "it"))
(program (binary_operator lhs: (identifier) @name operator: ["<-" "="]) @variable)
(comment) @comment

(call function: (identifier) @call)
(call function: [(namespace_operator rhs: (identifier) @member) (extract_operator rhs: (identifier) @member)])
(binary_operator operator: "special" @call)
