"""`reef wrap`: a process between an editor and another language server, which gives it acks.

The `Relay` reads each side on a thread of its own, and passes messages on as the bytes that came.
The few that bear on diagnostics also go to the `Worker`, whose one thread owns all state, in a
`WrapSession`. Only that thread imports the engine, once `initialize` has been answered.

Whatever fails on the worker, the message passes as it came: in doubt, a diagnostic is shown.
"""
