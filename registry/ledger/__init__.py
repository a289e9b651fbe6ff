"""The only reader and writer of manifests/, and signatures."""
