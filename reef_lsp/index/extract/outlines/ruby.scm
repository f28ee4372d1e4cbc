(class name: [(constant) @name (scope_resolution scope: (_)? @owner name: (_) @name)]) @class
(module name: [(constant) @name (scope_resolution scope: (_)? @owner name: (_) @name)]) @module
(body_statement (method name: (_) @name) @method)
(singleton_method name: (_) @name) @method
(method name: (_) @name) @function
(assignment left: (constant) @name) @constant
(assignment left: (global_variable) @name) @variable

((call !receiver method: (_) @callee arguments: (argument_list (string) @path)) @import
 (#any-of? @callee "require" "require_relative" "load" "autoload"))

[(class) (module) (singleton_class) (body_statement) (call) (argument_list) (do_block) (if) (unless)
 (then) (else) (elsif) (begin)] @container
