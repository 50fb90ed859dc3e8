(function_definition (function_declaration name: (scoped_identifier (identifier) @name)) (body)? @body) @function
(function_definition (function_declaration name: (_) @name) (body)? @body) @function
(command_statement name: (_) @name) @function
(script_file (let_statement . (scoped_identifier (identifier) @name)) @variable)
(comment) @comment

(call_expression function: [(identifier) @call (scoped_identifier (identifier) @call)])
(call_expression function: (field_expression field: (_) @member))
(user_command (command_name) @call)
