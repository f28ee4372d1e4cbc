(function_declaration name: (_) @name) @function
(method_declaration receiver: (_) @owner.type name: (_) @name) @method
(method_elem name: (_) @name) @method
(type_spec name: (_) @name type: (struct_type)) @struct
(type_spec name: (_) @name type: (interface_type)) @interface
[(type_spec name: (_) @name) (type_alias name: (_) @name)] @type
((const_spec (identifier) @name) @constant (#not-eq? @name "_"))
((var_spec (identifier) @name) @variable (#not-eq? @name "_"))

(import_declaration (import_spec path: (_) @path) @import)
(import_declaration (import_spec_list (import_spec path: (_) @path) @import))

[(type_declaration) (type_spec) (interface_type) (const_declaration) (var_declaration)
 (var_spec_list)] @container
