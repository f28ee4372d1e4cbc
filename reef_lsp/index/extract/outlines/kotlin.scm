(class_declaration "interface" name: (_) @name) @interface
(class_declaration name: (_) @name (enum_class_body)) @enum
[(class_declaration name: (_) @name) (object_declaration name: (_) @name)] @class
(function_declaration name: (_) @name (function_value_parameters) @last) @function
(property_declaration (variable_declaration . (identifier) @name) @last) @field

(import (qualified_identifier) @path "*") @import
(import (qualified_identifier) @path.named) @import

[(class_declaration) (object_declaration) (companion_object) (class_body) (enum_class_body)] @container
