(function_definition name: (_) @name) @function
(macro_definition name: (_) @name) @function
((list . (symbol) @_form . (symbol) @name) @function
  (#match? @_form "^(cl-def(un|macro|subst|generic|method)|define-([a-z-]+-mode|inline))$"))
((list . (symbol) @_form . (symbol) @name) @test (#eq? @_form "ert-deftest"))
(special_form ["defvar" "defconst"] . (symbol) @name) @variable
((list . (symbol) @_form . (symbol) @name) @variable
  (#any-of? @_form "defcustom" "defface" "defvar-local" "defvar-keymap"))
(comment) @comment

(list . (symbol) @call)
(quote "#'" (symbol) @call)
; These lists hold the names of variables.
(function_definition parameters: (_) @inert)
(macro_definition parameters: (_) @inert)
(special_form ["let" "let*"] . (list [(symbol) @inert (list . (symbol) @inert)]))
(special_form "lambda" . (list) @inert)
(quote "'" (list) @inert)
