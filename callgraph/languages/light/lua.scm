(function_declaration name: (_) @name) @function
(assignment_statement
  (variable_list . name: [(identifier) (dot_index_expression)] @name .)
  (expression_list . value: (function_definition body: (_)? @body) .)) @function
(field name: (identifier) @name value: (function_definition body: (_)? @body)) @function @attached
(chunk
  (assignment_statement (variable_list name: [(identifier) (dot_index_expression)] @name)) @variable)
((chunk
  (variable_declaration
    (assignment_statement (variable_list name: (identifier) @name) (expression_list) @_value) @variable))
  (#not-match? @_value "^require"))
((function_call name: (identifier) @_form arguments: (arguments . (string) @name (function_definition))) @test
  (#any-of? @_form "it" "test"))
(comment) @comment

(function_call name: (identifier) @call)
(function_call name: (dot_index_expression table: (_) @receiver field: (_) @call))
(function_call name: (method_index_expression method: (_) @member))
