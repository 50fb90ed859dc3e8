; On top of c.scm.
(function_definition
  declarator: (function_declarator
    declarator: (identifier) @_macro
    parameters: (parameter_list (parameter_declaration) @name .))
  (#match? @_macro "^(TYPED_)?TEST(_[FP])?$")) @test

(class_specifier name: (_) @name body: (_)) @class
(alias_declaration name: (_) @name type: (_) @body) @type
(field_declaration declarator: (field_identifier) @name default_value: (_) @body) @variable
