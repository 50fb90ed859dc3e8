(mixin_statement name: (_) @name (block) @body) @function
(function_statement name: (_) @name (block) @body) @function
((stylesheet (declaration (property_name) @name) @variable) (#match? @name "^[$]"))
(stylesheet (rule_set (selectors) @name (block) @body) @rule)
[(comment) (js_comment)] @comment

(include_statement . (identifier) @call)
(call_expression (function_name) @call)
