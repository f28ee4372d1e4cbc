[(function_item name: (_) @name) (function_signature_item name: (_) @name)] @function
[(struct_item name: (_) @name) (union_item name: (_) @name)] @struct
(enum_item name: (_) @name) @enum
(trait_item name: (_) @name) @trait
[(type_item name: (_) @name) (associated_type name: (_) @name)] @type
(const_item name: (_) @name) @constant
(static_item name: (_) @name) @variable
(mod_item name: (_) @name) @module
(macro_definition name: (_) @name) @macro
(impl_item type: (_) @owner.type) @impl

(extern_crate_declaration name: (_) @path) @import
(use_declaration (visibility_modifier)? @public argument: (_) @use_tree) @import

[(mod_item) (impl_item) (trait_item) (foreign_mod_item) (declaration_list)] @container
