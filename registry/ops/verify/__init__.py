"""`verify`: of a workspace, of one release record, or of sources."""
