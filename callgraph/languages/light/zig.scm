(Decl (FnProto function: (_) @name) (Block)? @body) @function
(Decl (VarDecl variable_type_function: (_) @name (ErrorUnionExpr (SuffixExpr [(ContainerDecl) (ErrorSetDecl)] @body)))) @type
((Decl (VarDecl variable_type_function: (_) @name) @_whole) @constant
  (#not-match? @_whole "^[^=]*= *@import"))
(TestDecl [(STRINGLITERALSINGLE) (IDENTIFIER)] @name (Block) @body) @test
("pub" @decorator)
[(doc_comment) (line_comment)] @comment

(SuffixExpr variable_type_function: (_) @call . (FnCallArguments))
(SuffixExpr variable_type_function: (_) @receiver . (FieldOrFnCall function_call: (_) @call))
(FieldOrFnCall function_call: (_) @member)
