(module_definition name: (_) @name) @module
(struct_definition
  (type_head
    [(identifier) @name
     (parametrized_type_expression . (identifier) @name)
     (binary_expression . [(identifier) @name (parametrized_type_expression . (identifier) @name)])])) @type
(abstract_definition
  (type_head
    [(identifier) @name
     (parametrized_type_expression . (identifier) @name)
     (binary_expression . [(identifier) @name (parametrized_type_expression . (identifier) @name)])])) @type
(function_definition
  (signature
    [(identifier) @name
     (call_expression . (_) @name)
     (typed_expression . (call_expression . (_) @name))
     (where_expression . [(call_expression . (_) @name) (_ . (call_expression . (_) @name))])])
  (block)? @body) @function
(macro_definition (signature (call_expression . (_) @name)) (block)? @body) @function
(assignment
  . [(call_expression . (_) @name)
     (typed_expression . (call_expression . (_) @name))
     (where_expression . [(call_expression . (_) @name) (_ . (call_expression . (_) @name))])]
  (_) @body .) @function
(const_statement (assignment . (identifier) @name)) @constant
((macrocall_expression (macro_identifier) @_form (macro_argument_list . (string_literal) @name)) @test
  (#any-of? @_form "@testset" "@testitem"))
((string_literal) @comment
  . [(function_definition) (macro_definition) (struct_definition) (abstract_definition) (const_statement) (assignment)])
[(line_comment) (block_comment)] @comment

; Any file may add a method to a function, and the arguments' types choose one.
(call_expression . [(identifier) @member (field_expression (identifier) @member .)])
(call_expression . (parametrized_type_expression . (identifier) @member))
(broadcast_call_expression . [(identifier) @member (field_expression (identifier) @member .)])
(macro_identifier (identifier) @member)
