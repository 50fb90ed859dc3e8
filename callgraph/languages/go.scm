(function_declaration name: (_) @name) @function
(method_declaration
  receiver: (parameter_list (parameter_declaration type: (_) @owner))
  name: (_) @name) @function
(method_elem name: (_) @name) @function
(type_spec name: (_) @name type: (_) @body) @type
(type_alias name: (_) @name type: (_) @body) @type
(const_spec . name: (identifier) @name) @constant
(var_spec . name: (identifier) @name) @variable

(comment) @comment
