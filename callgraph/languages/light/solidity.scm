(contract_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @class
(library_declaration name: (_) @name) @module
(struct_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(event_definition name: (_) @name) @type
(error_declaration name: (_) @name) @type
(user_defined_type_definition name: (_) @name) @type
(function_definition name: (_) @name) @function
(modifier_definition name: (_) @name) @function
(constructor_definition "constructor" @name) @function
(fallback_receive_definition ["fallback" "receive"] @name) @function
(state_variable_declaration name: (_) @name) @variable
(constant_variable_declaration name: (_) @name) @constant
(comment) @comment

(call_expression function: (expression (identifier) @call))
; The grammar takes `a + b.c()` for a call of `(a + b).c`, and `!f()` for one of `!f`.
(call_expression function: (expression (member_expression object: (_) @receiver property: (_) @call)))
(call_expression function: (expression (binary_expression right: (expression (identifier) @call))))
(call_expression function: (expression (unary_expression argument: (expression (identifier) @call))))
(modifier_invocation . (identifier) @call)
(emit_statement name: (expression (identifier) @call))
(revert_statement error: (expression (identifier) @call))
(new_expression name: (type_name (user_defined_type (identifier) @call)))
