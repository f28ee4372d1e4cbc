# Reef asks git what is staged, so these two need no file names.
- id: reef
  name: reef
  description: Fail on findings in the commit that no staged ack covers.
  entry: reef check --staged-acks
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: reef-system
  name: reef
  description: The same, with the `reef` that is on PATH.
  entry: reef check --staged-acks
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: reef-fix
  name: reef fix
  description: Apply the analyzers' fixes, and leave acked code alone.
  entry: reef fix
  language: python
  types: [text]
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: reef-fix-system
  name: reef fix
  description: The same, with the `reef` that is on PATH.
  entry: reef fix
  language: system
  types: [text]
  require_serial: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
