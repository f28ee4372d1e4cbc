[(class_declaration name: (_) @name) (record_declaration name: (_) @name)] @class
(interface_declaration name: (_) @name) @interface
(enum_declaration name: (_) @name) @enum
(struct_declaration name: (_) @name) @struct
(delegate_declaration name: (_) @name) @type
[(namespace_declaration name: (_) @name) (file_scoped_namespace_declaration name: (_) @name)] @module
[(method_declaration name: (_) @name) (constructor_declaration name: (_) @name)] @method
(property_declaration name: (_) @name) @property
(local_function_statement name: (_) @name) @function
(field_declaration (variable_declaration (variable_declarator name: (_) @name @last))) @field

(using_directive (_) @path . ";") @import

[(class_declaration) (record_declaration) (interface_declaration) (enum_declaration)
 (struct_declaration) (namespace_declaration) (file_scoped_namespace_declaration) (declaration_list)
 (global_statement) (preproc_if) (preproc_else)] @container
