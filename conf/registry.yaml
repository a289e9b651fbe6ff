# yaml-language-server: $schema=schema/registry.json
# This file marks the workspace. `files` and `artifacts` are relative to the data root.
# data_root: .
