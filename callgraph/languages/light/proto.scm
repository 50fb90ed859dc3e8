(message (message_name) @name (message_body) @body) @type
(enum (enum_name) @name (enum_body) @body) @type
(service (service_name) @name) @class
(rpc (rpc_name) @name) @function
(field (identifier) @name) @variable
(map_field (identifier) @name) @variable
(oneof_field (identifier) @name) @variable
(enum_field . (identifier) @name) @constant
(comment) @comment

(message_or_enum_type . (identifier) @call .)
(message_or_enum_type (identifier) (identifier) @member .)
