(header module: (_) @package)
(data_type name: (_) @name) @type
(newtype name: (_) @name) @type
(type_synomym name: (_) @name) @type
(type_family name: (_) @name) @type
(field name: (field_name (variable) @name)) @variable
(class name: (_) @name) @class
(instance name: (_) @trait patterns: (_) @name) @impl
(declarations [(signature name: (_) @name) (function name: (_) @name) (bind name: (_) @name)] @function)
(class_declarations [(signature name: (_) @name) (function name: (_) @name) (bind name: (_) @name)] @function)
(instance_declarations [(function name: (_) @name) (bind name: (_) @name)] @function)
(declarations (function (infix operator: [(operator) @name (infix_id (variable) @name)])) @function)
(local_binds (function name: (_) @name) @function)
[(comment) (haddock)] @comment

(import module: (_) @import alias: (_) @alias)
; To name a function is to call it, sooner or later.
(expression/variable) @call
(infix_id (variable) @call)
(infix operator: (operator) @call)
(qualified module: (_) @qualifier id: (variable) @call)
[(header) (imports)] @inert
(pattern/variable) @local
(local_binds (bind name: (_) @local))
