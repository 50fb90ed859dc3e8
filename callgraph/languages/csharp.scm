(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(destructor_declaration name: (_) @name) @function
(local_function_statement name: (_) @name) @function
(operator_declaration operator: _ @name) @function
(indexer_declaration "this" @name) @function
(class_declaration name: (_) @name) @class
(struct_declaration name: (_) @name) @class
(record_declaration name: (_) @name) @class
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(delegate_declaration name: (_) @name) @type
(property_declaration name: (_) @name accessors: (_)? @body) @variable
(field_declaration
  (variable_declaration type: (_) . (variable_declarator name: (_) @name ("=" . (_) @body)?))) @variable

[(comment) (documentation_comment)] @comment
