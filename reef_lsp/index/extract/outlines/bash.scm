(function_definition name: (_) @name) @function
(variable_assignment name: (variable_name) @name) @value

((command name: (_) @command . argument: (_) @path) @import (#any-of? @command "source" "."))

[(declaration_command) (variable_assignments) (if_statement) (elif_clause) (else_clause) (list)
 (redirected_statement) (compound_statement)] @container
