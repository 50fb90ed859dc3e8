(model_block . (identifier) @name) @type
(enum_block . (identifier) @name) @type
(model_field field_name: (_) @name) @variable
[(comment) (document_comment)] @comment

(non_null_type (identifier) @call)
