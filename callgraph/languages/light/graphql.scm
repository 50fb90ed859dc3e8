[(object_type_definition (name) @name)
 (object_type_extension (name) @name)
 (interface_type_definition (name) @name)
 (interface_type_extension (name) @name)
 (input_object_type_definition (name) @name)
 (input_object_type_extension (name) @name)
 (enum_type_definition (name) @name)
 (union_type_definition (name) @name)
 (scalar_type_definition (name) @name)] @type
(field_definition (name) @name) @variable
(input_fields_definition (input_value_definition (name) @name) @variable)
(enum_value_definition (enum_value (name) @name)) @constant
(directive_definition (name) @name) @function
(fragment_definition (fragment_name) @name (selection_set) @body) @function
(operation_definition (name) @name (selection_set) @body) @function
[(comment) (description)] @comment

(named_type (name) @call)
(fragment_spread (fragment_name) @call)
(directive (name) @call)
(field (name) @member)
