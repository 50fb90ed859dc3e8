(function name: (_) @name) @function
(constant name: (_) @name) @constant
(type_definition (type_name name: (_) @name)) @type
(external_type (type_name name: (_) @name)) @type
(type_alias (type_name name: (_) @name)) @type
(attribute) @decorator
[(comment) (statement_comment)] @comment

(function_call function: [(identifier) @call (field_access field: (_) @member)])
(binary_expression operator: "|>" right: [(identifier) @call (field_access field: (_) @member)])
