(class_definition name: (_) @name) @class
(class_name_statement name: (_) @name) @type
(function_definition name: (_) @name) @function
(constructor_definition "_init" @name) @function
(signal_statement name: (_) @name) @variable
(enum_definition name: (_) @name) @type
(const_statement name: (_) @name) @constant
(variable_statement name: (_) @name) @variable
(comment) @comment

; Each file is a class, whose methods another file may override.
(call . (identifier) @member)
(attribute_call . (identifier) @member)
