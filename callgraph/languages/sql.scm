(create_table (keyword_table) (object_reference) @name (column_definitions)? @body) @table
(create_view (object_reference) @name (create_query) @body) @table
(create_materialized_view (object_reference) @name (create_query) @body) @table
(create_function
  (object_reference) @name . (function_arguments) @parameters
  (function_body)? @body) @function
(create_trigger (keyword_trigger) . (object_reference) @name) @function
(create_index column: (_) @name (index_fields) @body) @table
(create_type (object_reference) @name) @type

[(comment) (marginalia)] @comment
