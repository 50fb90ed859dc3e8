; The grammar knows only words and blocks, so a definition is told by the words before its block.
((command (unit) @_form . (block . (unit . (identifier) @name))) @class
  (#any-of? @_form "class" "interface" "trait" "enum"))
((command (unit) @_form . (unit . (identifier) @name) (block)) @class
  (#any-of? @_form "class" "interface" "trait" "enum"))
((command (block . (unit . (func . (identifier) @name) .))) @function
  (#match? @function
    "^((public|private|protected|static|final|abstract|synchronized|def) +)*(def +\\w+|static +\\w+|(void|boolean|int|long|double|float|char|byte|[A-Z][\\w.]*) +\\w+|[A-Z]\\w*) *[(]"))
[(line_comment) (block_comment)] @comment

(unit . (func . (identifier) @call))
(func . (identifier) @member)
; A call needs no brackets: `track parcel`, `steps { ... }`.
(command . (unit . (identifier) @member .))
(block . (unit . (identifier) @member .))
