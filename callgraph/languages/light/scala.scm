(object_definition name: (_) @name) @module
(package_object name: (_) @name) @module
(class_definition name: (_) @name) @class
(trait_definition name: (_) @name) @class
(enum_definition name: (_) @name) @class
(type_definition name: (_) @name) @type
(function_definition name: (_) @name) @function
(function_declaration name: (_) @name) @function
(val_definition pattern: (identifier) @name) @variable
(var_definition pattern: (identifier) @name) @variable
(val_declaration name: (_) @name) @variable
(given_definition name: (_) @name) @variable
(simple_enum_case name: (_) @name) @constant
(full_enum_case name: (_) @name) @class
[(comment) (block_comment)] @comment

(call_expression function: (identifier) @call)
(generic_function function: (identifier) @call)
; A method without parameters is called without brackets.
(field_expression value: (_) @receiver field: (_) @call)
(infix_expression operator: (identifier) @member)
(instance_expression [(type_identifier) @call (generic_type type: (type_identifier) @call)])
