(function_definition name: (_) @name) @function
(module (expression_statement (assignment left: (identifier) @name) @variable))
((module (expression_statement
  (call arguments: (argument_list (keyword_argument name: (_) @_key value: (string (string_content) @name)))) @target))
  (#eq? @_key "name"))
(comment) @comment

(call function: (identifier) @call)
(call function: (attribute attribute: (_) @member))
