"""One module for each `format`. It starts the job's command, and tells the job what came of it.

`check(job, paths)` gives the job each report, and says what became of each file: `analyzed` only on
the analyzer's own word, `excluded`, `unparsed` or `fail`. It raises ReefError if nothing can be
relied on. It may be called for several batches of files. An optional `prepare(job, paths)` comes
first, once for each package, and a file that gets its outcome there is not checked.
"""
