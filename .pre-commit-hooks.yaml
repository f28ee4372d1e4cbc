# Reef re-runs only what is stale, so neither hook needs the names of the staged files.
- id: reef
  name: reef
  description: Fail on findings that nobody has reviewed, and on acks that are not staged.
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
