"""The daemon and its page. Translates HTTP, and holds no rules.

The event loop only moves bytes: whatever touches the engine or the disk runs in a thread. Every
stream reads the stored record at its own pace, so nothing is queued for a slow reader. Governed
work runs in detached processes, and is known only through its folders.
"""
