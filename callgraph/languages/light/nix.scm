(binding attrpath: (_) @name expression: (function_expression) @body) @function
(binding attrpath: (_) @name expression: (_) @body) @variable
(comment) @comment

; An attribute need not be in scope beside itself, so no call is sure.
(apply_expression function: (variable_expression name: (_) @member))
(apply_expression function: (select_expression attrpath: (attrpath attr: (identifier) @member .)))
