(class_implementation . (identifier) @name) @class
(class_interface . (identifier) @name) @impl
(protocol_declaration . (identifier) @name) @class
; A method is named by the first part of its selector.
(method_definition (method_type) . (identifier) @name (compound_statement) @body) @function @attached
(protocol_declaration (method_declaration (method_type) . (identifier) @name) @function)
(property_declaration (struct_declaration (struct_declarator) @name)) @variable
(function_definition declarator: (_) @name) @function
(preproc_function_def name: (_) @name) @function
(preproc_def name: (_) @name value: (_)) @constant
(type_definition declarator: (_) @name) @type
(translation_unit (declaration declarator: (init_declarator) @name) @variable)
(comment) @comment

(call_expression function: (identifier) @call)
(message_expression receiver: (_) . method: (identifier) @member)
(selector_expression . (identifier) @member)
; Reading a property calls its getter.
(field_expression operator: "." field: (_) @member)
