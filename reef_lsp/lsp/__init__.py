"""The language server. It translates LSP to calls on `Workspace`, and holds no rules.

One event loop owns all state in this package, and only it writes to the client. Whatever may wait
(analyzers, SQLite, the disk) runs on a worker thread, takes and returns immutable values, and
touches nothing here. Notification handlers never wait: they swap in a new `OpenDocument` and wake a
`Job`. Each workspace has four jobs, which run side by side but never beside themselves: one runs
the analyzers on changed files, one runs them on everything when the user is idle, one publishes
files that are not open, and one checks and publishes open documents. So a file has one publisher at
a time, any number of wakes cost one more pass, and a result whose document has been replaced
meanwhile is dropped, not shown.
"""
