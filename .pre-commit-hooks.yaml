- id: registry-verify
  name: verify the registry's records
  description: Checks configs, manifests and releases against each other. It reads no data.
  entry: registry verify --records-only
  language: python
  pass_filenames: false
  # A filter on files would miss a commit that only deletes a record.
  always_run: true
