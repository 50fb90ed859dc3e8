(from_instruction as: (_) @name) @target @section
(arg_instruction name: (_) @name) @variable
(env_instruction (env_pair name: (_) @name)) @variable
(comment) @comment

(from_instruction (image_spec name: (_) @call))
(expansion (variable) @call)
((param) @call (#set! pick "^--from=(.+)"))
