(function_statement (function_name) @name (script_block)? @body) @function
(class_statement . (simple_name) @name) @class
(class_method_definition (simple_name) @name (script_block)? @body) @function @attached
(class_property_definition (variable) @name) @variable
(enum_statement . (simple_name) @name) @type
((command
  command_name: (_) @_form
  (command_elements (array_literal_expression (unary_expression (string_literal) @name)))) @test
  (#eq? @_form "It"))
(comment) @comment

(command command_name: (command_name) @call)
(invokation_expression (member_name (simple_name) @member))
