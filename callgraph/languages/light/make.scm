((rule (targets (word) @name) (recipe)? @body) @target (#not-match? @name "^[.][A-Z_]+$"))
(define_directive name: (_) @name) @function
(variable_assignment name: (_) @name) @variable
(shell_assignment name: (_) @name) @variable
(comment) @comment

((rule (targets) @_targets (prerequisites (word) @call)) (#not-match? @_targets "^[.][A-Z_]+$"))
(variable_reference (word) @call)
(substitution_reference text: (word) @call)
((function_call function: "call" (arguments . (_) @call)) (#set! pick "^ *([^ ,$]+) *(?:,|$)"))
