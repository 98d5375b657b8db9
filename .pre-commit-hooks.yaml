- id: shapelint
  name: shapelint
  description: Find shape bugs in NumPy neural networks
  entry: shapelint check --tracked-only
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
  # A change in one file can break another, so the whole project is checked.
  pass_filenames: false
  # Deleting a file can break one too, and pre-commit does not count deleted files.
  always_run: true
