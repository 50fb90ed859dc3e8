(class_definition name: (_) @name) @class
(mixin_declaration (identifier) @name) @class
(extension_declaration name: (_) @name) @class
(enum_declaration name: (_) @name) @class
(enum_constant name: (_) @name) @constant
(type_alias "typedef" . (type_identifier) @name . "=") @type
(type_alias (type_identifier) @name . (formal_parameter_list)) @type

; The grammar puts a body beside its signature.
(program
  [(function_signature name: (_) @name)
   (getter_signature name: (_) @name)
   (setter_signature name: (_) @name)] @function
  . (function_body) @body)
((method_signature
  [(function_signature name: (_) @name)
   (getter_signature name: (_) @name)
   (setter_signature name: (_) @name)
   (operator_signature (binary_operator) @name)
   (constructor_signature (identifier) @name . (formal_parameter_list))
   (factory_constructor_signature (identifier) @name . (formal_parameter_list))]) @function
  . (function_body) @body)
(declaration
  [(function_signature name: (_) @name)
   (getter_signature name: (_) @name)
   (setter_signature name: (_) @name)
   (constructor_signature (identifier) @name . (formal_parameter_list))
   (constant_constructor_signature (identifier) @name . (formal_parameter_list))
   (redirecting_factory_constructor_signature (identifier) @name . (formal_parameter_list))]) @function
(lambda_expression (function_signature name: (_) @name)) @function

(declaration
  [(initialized_identifier_list (initialized_identifier . (identifier) @name))
   (static_final_declaration_list (static_final_declaration . (identifier) @name))]) @variable
(program (static_final_declaration_list (static_final_declaration . (identifier) @name) @constant))
(program (initialized_identifier_list (initialized_identifier . (identifier) @name) @variable))
(annotation) @decorator
(program [(const_builtin) (final_builtin) (inferred_type) (type_identifier) (type_arguments)] @decorator)
[(comment) (documentation_comment)] @comment

((identifier) @call . (selector (argument_part)))
((identifier) @receiver . (selector (unconditional_assignable_selector (identifier) @call)))
; A getter is called without brackets.
(unconditional_assignable_selector (identifier) @member)
(conditional_assignable_selector (identifier) @member)
(cascade_selector (identifier) @member)
(new_expression (type_identifier) @call)
(const_object_expression (type_identifier) @call)
(new_expression (identifier) @member)
(const_object_expression (identifier) @member)
