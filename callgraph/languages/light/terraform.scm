; Blocks are named as expressions refer to them: var.a, local.a, aws_vpc.a, data.aws_vpc.a, module.a.
((config_file (body
  (block (identifier) @_type . (string_lit (template_literal) @owner) . (string_lit (template_literal) @name) (body)? @body) @resource))
  (#eq? @_type "resource"))
((config_file (body
  (block (identifier) @_type @owner . (string_lit (template_literal) @owner) . (string_lit (template_literal) @name) (body)? @body) @resource))
  (#any-of? @_type "data" "ephemeral"))
((config_file (body (block (identifier) @owner . (string_lit (template_literal) @name) (body)? @body) @resource))
  (#any-of? @owner "module" "provider" "check"))
((config_file (body (block (identifier) @owner . (string_lit (template_literal) @name)) @variable))
  (#any-of? @owner "variable" "output"))
((block (identifier) @owner (body (attribute . (identifier) @name) @variable)) (#eq? @owner "locals"))
(comment) @comment

((variable_expr) @qualifier . (get_attr (identifier) @call))
(((variable_expr) @_root @qualifier . (get_attr (identifier) @qualifier) . (get_attr (identifier) @call))
  (#any-of? @_root "data" "ephemeral"))
; An output of another folder.
(((variable_expr) @_root . (get_attr) . (get_attr (identifier) @member)) (#eq? @_root "module"))
