; Besides those of C.
(class_specifier name: (_) @name body: (_)) @class
(namespace_definition name: (_) @name) @module
[(alias_declaration name: (_) @name) (concept_definition name: (_) @name)] @type

[(namespace_definition) (template_declaration) (class_specifier)] @container
