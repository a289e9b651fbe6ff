"""Validators that any policy can name. Each is written as a file in a workspace's validators/ would be."""
