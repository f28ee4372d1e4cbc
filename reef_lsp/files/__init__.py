"""The workspace's files, on disk and in unsaved buffers. Holds contents, and analyzes nothing."""
