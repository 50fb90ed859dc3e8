(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(class name: (_) @name) @class
(module name: (_) @name) @module
(assignment left: (constant) @name right: (_) @body) @constant

(call
  method: (identifier) @_runner
  arguments: (argument_list . (string) @name)
  block: (_) @body
  (#any-of? @_runner "it" "test" "specify")) @test

(comment) @comment
