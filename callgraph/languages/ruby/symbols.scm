; `private def name`
(call
  !receiver
  arguments: (argument_list
    . [(method name: (_) @name) (singleton_method name: (_) @name)] @function .)) @outer
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(alias name: (_) @name alias: (_) @body) @function
(class name: (_) @name) @class
(module name: (_) @name) @module
(assignment left: (constant) @name right: (_) @body) @constant

(call
  method: (identifier) @_runner
  arguments: (argument_list . (string) @name)
  block: (_) @body
  (#any-of? @_runner "it" "test" "specify")) @test

(call
  method: (identifier) @_definer
  arguments: (argument_list . (simple_symbol) @name)
  block: (_)? @body
  (#any-of? @_definer "define_method" "alias_method")) @function

(call
  method: (identifier) @_definer
  arguments: (argument_list (simple_symbol) @name)
  (#match? @_definer "^attr(_reader|_writer|_accessor)?$")) @variable

(call
  !receiver
  method: (identifier) @_definer
  arguments: (argument_list . (simple_symbol) @name . (lambda) @body)
  (#eq? @_definer "scope")) @function

(comment) @comment

"then" @layout
; `:a => b` and `a: b` are one pair.
(pair key: (simple_symbol) @unquoted "=>" @layout)
(pair key: (hash_key_symbol) ":" @layout)
; Bare `super` passes the arguments on.
(call method: (super) arguments: (argument_list "(" @exact))
(body_statement (_) @_opener . (heredoc_body) @indented (#match? @_opener "<<~"))
