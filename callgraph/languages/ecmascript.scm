; What JavaScript, TypeScript and TSX share.

(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @function
(class_declaration name: (_) @name) @class

(variable_declarator
  name: (identifier) @name
  value: [
    (arrow_function parameters: (_)? @parameters body: (_) @body)
    (function_expression parameters: (_) @parameters body: (_) @body)
    (generator_function parameters: (_) @parameters body: (_) @body)
  ]) @function

(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @class

(pair
  key: (property_identifier) @name
  value: [
    (arrow_function parameters: (_)? @parameters body: (_) @body)
    (function_expression parameters: (_) @parameters body: (_) @body)
  ]) @function

(assignment_expression
  left: (member_expression) @name
  right: [
    (arrow_function parameters: (_)? @parameters body: (_) @body)
    (function_expression parameters: (_) @parameters body: (_) @body)
  ]) @function

(program
  [
    (lexical_declaration (variable_declarator name: (identifier) @name) @constant)
    (variable_declaration (variable_declarator name: (identifier) @name) @variable)
  ])

(export_statement
  [
    (lexical_declaration (variable_declarator name: (identifier) @name) @constant)
    (variable_declaration (variable_declarator name: (identifier) @name) @variable)
  ])

(call_expression
  function: (identifier) @_runner
  arguments: (arguments
    . [(string) (template_string)] @name
    [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
  (#any-of? @_runner "it" "test")) @test

(comment) @comment
(decorator) @decorator
