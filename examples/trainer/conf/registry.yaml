# This file marks the workspace. The trainer's own config lies beside it.
