(function_def (function_command (argument_list . (argument) @name)) (body)? @body) @function
(macro_def (macro_command (argument_list . (argument) @name)) (body)? @body) @function
((normal_command (identifier) @_command (argument_list . (argument) @name)) @target
  (#match? @_command "(?i)^add_(library|executable|custom_target)$")
  (#not-match? @name "[$]"))
((normal_command (identifier) @_command (argument_list . (argument) @name)) @variable
  (#match? @_command "(?i)^(option|cmake_dependent_option)$")
  (#not-match? @name "[$]"))
((source_file (normal_command (identifier) @_command (argument_list . (argument) @name)) @variable)
  (#match? @_command "(?i)^set$")
  (#not-match? @name "[$]"))
[(line_comment) (bracket_comment)] @comment

(normal_command (identifier) @call)
((normal_command (identifier) @_command (argument_list (argument) @member))
  (#match? @_command "(?i)^(target_link_libraries|add_dependencies)$"))
(variable) @member
