"""The commands that this task brings: `check`, `corpus`, `app` and `shots`."""
