"""`reef init`: how a project runs its analyzers today, as settings, a hook and a CI job."""
