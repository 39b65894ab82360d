"""The messages of proto/runctl/v1, written by scripts/python_protos.sh."""
