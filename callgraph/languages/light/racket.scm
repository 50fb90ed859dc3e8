((list . (symbol) @_form . (list . (symbol) @name)) @function
  (#match? @_form "^define([*]|-syntax|-syntax-rule|-public|/[a-z]+)?$"))
((list . (symbol) @_form . (symbol) @name . (list . (symbol) @_value)) @function
  (#any-of? @_form "define" "define-syntax")
  (#any-of? @_value "lambda" "case-lambda" "syntax-rules"))
((list . (symbol) @_form . (symbol) @name) @type
  (#any-of? @_form "struct" "define-struct" "define-record-type"))
((list . (symbol) @_form . (symbol) @name) @variable (#eq? @_form "define"))
[(comment) (block_comment)] @comment

(list . (symbol) @call)
; These lists hold the names of variables.
((list . (symbol) @_form . (list (list . (symbol) @inert))) (#match? @_form "^(let|for)"))
((list . (symbol) @_form . (list) @inert) (#eq? @_form "lambda"))
(quote) @inert
