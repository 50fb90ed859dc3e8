; The name is found by descending through the declarator.
(function_definition declarator: (_) @name) @function
(preproc_function_def name: (_) @name) @function
(preproc_def name: (_) @name value: (_)) @constant
(type_definition type: (_) @body . declarator: (_) @name) @type
(struct_specifier name: (_) @name body: (_)) @type
(union_specifier name: (_) @name body: (_)) @type
(enum_specifier name: (_) @name body: (_)) @type
(declaration declarator: (init_declarator declarator: (_) @name value: (_) @body)) @variable

(comment) @comment
