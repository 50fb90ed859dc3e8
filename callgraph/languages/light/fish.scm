(function_definition name: (_) @name) @function
(comment) @comment

(command name: (word) @call)
