[(class_declaration name: (_) @name) (record_declaration name: (_) @name)] @class
[(interface_declaration name: (_) @name) (annotation_type_declaration name: (_) @name)] @interface
(enum_declaration name: (_) @name) @enum
[(method_declaration name: (_) @name) (constructor_declaration name: (_) @name)] @method
(constant_declaration (variable_declarator name: (_) @name @last)) @constant
(field_declaration (variable_declarator name: (_) @name @last)) @field

(import_declaration [(scoped_identifier) (identifier)] @path (asterisk)) @import
(import_declaration [(scoped_identifier) (identifier)] @path.named) @import

[(class_declaration) (record_declaration) (interface_declaration) (enum_declaration) (class_body)
 (interface_body) (enum_body) (enum_body_declarations)] @container
