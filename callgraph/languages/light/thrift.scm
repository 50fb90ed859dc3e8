(struct_definition "struct" . (identifier) @name) @type
(union_definition "union" . (identifier) @name) @type
(exception_definition "exception" . (identifier) @name) @type
(enum_definition "enum" . (identifier) @name) @type
(typedef_definition (typedef_identifier) @name) @type
(service_definition "service" . (identifier) @name) @class
(function_definition (identifier) @name) @function
(const_definition (type) . (identifier) @name) @constant
(field (identifier) @name) @variable
(comment) @comment

(type . (identifier) @call .)
(type (identifier) (identifier) @member .)
