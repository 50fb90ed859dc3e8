(module_definition (module_binding (module_name) @name)) @module
(module_type_definition (module_type_name) @name) @type
(class_binding (class_name) @name) @class
(method_definition (method_name) @name) @function @attached
(type_binding name: (_) @name) @type
(exception_definition (constructor_declaration (constructor_name) @name)) @type
(external (value_name) @name) @function
(let_binding pattern: [(value_name) (parenthesized_operator)] @name . (parameter)) @function
(let_binding
  pattern: [(value_name) (parenthesized_operator)] @name
  body: [(fun_expression) (function_expression)]) @function
(compilation_unit (value_definition (let_binding pattern: (value_name) @name) @variable))
(structure (value_definition (let_binding pattern: (value_name) @name) @variable))
(value_definition ["let" "rec"] @decorator)
(comment) @comment

(value_path . (value_name) @call)
(value_path (module_path) @receiver (value_name) @call)
(method_invocation method: (_) @member)
(value_pattern) @local
