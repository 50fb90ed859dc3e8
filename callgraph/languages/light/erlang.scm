(module_attribute name: (_) @package)
(fun_decl clause: (function_clause name: (_) @name body: (_) @body)) @function
(pp_define lhs: (macro_lhs name: (_) @name)) @constant
(record_decl name: (_) @name) @type
(type_alias name: (type_name name: (_) @name)) @type
(opaque name: (type_name name: (_) @name)) @type
(spec) @decorator
(spec fun: (_) @layout)
(comment) @comment

; A type is written like a call.
[(spec) (type_alias) (opaque) (callback) (field_type)] @inert
(call expr: (atom) @call)
(remote module: (remote_module module: (atom) @qualifier) fun: (atom) @call)
(remote fun: (atom) @member)
(internal_fun fun: (atom) @call)
(external_fun fun: (atom) @member)
(macro_call_expr name: (_) @call)
