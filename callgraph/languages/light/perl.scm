(package_statement name: (_) @name (block) @body) @module
(package_statement name: (_) @name) @module @section
(class_statement name: (_) @name (block) @body) @class
(class_statement name: (_) @name) @class @section
(subroutine_declaration_statement name: (_) @name body: (_)) @function
(method_declaration_statement name: (_) @name) @function
((use_statement module: (_) @_module (list_expression . (autoquoted_bareword) @name)) @constant
  (#eq? @_module "constant"))
((use_statement module: (_) @_module (anonymous_hash_expression (list_expression (autoquoted_bareword) @name))) @constant
  (#eq? @_module "constant"))
(expression_statement (assignment_expression left: (variable_declaration "our" variable: (_ (varname) @name)))) @variable
[(comment) (pod)] @comment

((function) @call (#not-match? @call "^&"))
(function (varname) @call)
(expression_statement (bareword) @call)
(method_call_expression method: (method) @member)
