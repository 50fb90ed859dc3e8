(module_declaration name: (_) @package)
(type_declaration name: (_) @name) @type
(type_alias_declaration name: (_) @name) @type
(port_annotation name: (_) @name) @function
(file (type_annotation name: (_) @name) @function)
(file (value_declaration (function_declaration_left . (lower_case_identifier) @name)) @function)
[(line_comment) (block_comment)] @comment

(import_clause moduleName: (_) @import (as_clause name: (_) @alias))
(value_qid . (lower_case_identifier) @call)
(value_qid (upper_case_identifier) @qualifier (lower_case_identifier) @call)
(lower_pattern) @local
