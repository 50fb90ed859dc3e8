; The grammar knows only words and blocks, so a definition is told by the words before its block.
((command (unit) @_form . (block . (unit . (identifier) @name))) @class
  (#any-of? @_form "class" "interface" "trait" "enum"))
((command (unit) @_form . (unit . (identifier) @name) (block)) @class
  (#any-of? @_form "class" "interface" "trait" "enum"))
((command . (unit) @_first (block . (unit . (func . (identifier) @name) .))) @function @_whole
  (#not-any-of? @_first "new" "return" "else" "throw" "assert" "try" "do" "case" "task")
  (#not-any-of? @name "if" "for" "while" "switch" "catch" "synchronized")
  (#match? @_whole "^[^=({]*[(]"))
[(line_comment) (block_comment)] @comment

(unit . (func . (identifier) @call))
(func . (identifier) @member)
(command . (unit . (identifier) @call .) . (unit))
