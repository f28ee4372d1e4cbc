"""SARIF 2.1.0 logs to reports. A log is outside input: it is never trusted to name a file to read,
to identify a finding, or to describe the code as it is now."""
