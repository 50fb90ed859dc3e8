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

; Only calls that return a function: most that take one, such as `map`, do not.
(variable_declarator
  name: (identifier) @name
  value: (call_expression
    function: (_) @_wrapper
    arguments: (arguments
      . [(arrow_function body: (_) @body) (function_expression body: (_) @body)]))
  (#match? @_wrapper
    "^(\\w+\\.)?(memo|forwardRef|observer|useCallback|debounce|throttle|memoize|once)$")) @function

(arguments (function_expression name: (_) @name) @function)

(export_statement
  "default" @name
  value: [
    (arrow_function body: (_) @body)
    (function_expression body: (_) @body)
    (generator_function body: (_) @body)
  ]) @function

(export_statement "default" @name value: (class body: (_) @body)) @class

(variable_declarator name: (identifier) @name value: (class body: (_) @body)) @class

(pair
  key: (property_identifier) @name
  value: [
    (arrow_function parameters: (_)? @parameters body: (_) @body)
    (function_expression parameters: (_) @parameters body: (_) @body)
  ]) @function

; A property or an export that is made of a function, unless the call is known to return data.
(pair
  key: (property_identifier) @name
  value: (call_expression
    function: (_) @_wrapper
    arguments: (arguments
      . [(arrow_function body: (_) @body) (function_expression !name body: (_) @body)]))
  (#not-match? @_wrapper
    "\\b(map|flatMap|filter|find(Last)?(Index)?|some|every|reduce(Right)?|sort|toSorted|forEach|then|catch|finally|refine|transform|subscribe|useMemo|setTimeout|setInterval|requestAnimationFrame)$")) @function

(pair
  key: (property_identifier) @name
  value: (call_expression
    function: (member_expression object: (identifier) property: (_) @_builder)
    arguments: (arguments . (object) @body .))
  (#any-of? @_builder "query" "infiniteQuery" "mutation")) @function

(assignment_expression
  left: (member_expression) @name
  right: (call_expression
    arguments: (arguments
      . [(arrow_function body: (_) @body) (function_expression !name body: (_) @body)]))
  (#match? @name "^(module\\.)?exports\\.\\w+$")) @function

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
  function: [(identifier) (member_expression)] @_runner
  arguments: (arguments
    . [(string) (template_string)] @name
    [(arrow_function body: (_) @body) (function_expression body: (_) @body)])
  (#match? @_runner "^(it|test)(\\.(only|skip|concurrent))?$")) @test

(comment) @comment
(decorator) @decorator

(arrow_function body: (statement_block "{" @exact))
(for_statement [";" (empty_statement)] @exact)
(new_expression arguments: (_) @layout (#eq? @layout "()"))
(pair key: (string) @unquoted)
