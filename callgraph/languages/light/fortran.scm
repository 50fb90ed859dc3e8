(module (module_statement (name) @name)) @module
(submodule (submodule_statement (name) @name)) @module
(program (program_statement (name) @name)) @function
(function (function_statement name: (_) @name)) @function
(subroutine (subroutine_statement name: (_) @name)) @function
(module_procedure (module_procedure_statement name: (_) @name)) @function
(interface (interface_statement (name) @name)) @function
(derived_type_definition (derived_type_statement (type_name) @name)) @type
(comment) @comment

(subroutine_call subroutine: [(identifier) @call (derived_type_member_expression (type_member) @member)])
(call_expression . [(identifier) @call (derived_type_member_expression (type_member) @member)])
