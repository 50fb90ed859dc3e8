(function_definition name: (identifier) @name) @function
(class_definition name: (identifier) @name superclasses: (_)? @parameters) @class
(assignment left: (identifier) @name right: (_)? @body) @variable
(assignment left: (pattern_list (identifier) @name) right: (_) @body) @variable
(type_alias_statement left: (type [(identifier) @name (generic_type (identifier) @name)])) @type

(comment) @comment
(block (string) @docstring)

(typed_parameter ":" @annotation type: (_) @annotation)
(typed_default_parameter ":" @annotation type: (_) @annotation)
(function_definition "->" @annotation return_type: (_) @annotation)
(assignment ":" @annotation type: (_) @annotation)

(class_definition superclasses: (_) @layout (#eq? @layout "()"))
