"""The user's tensors and objects: where their values lie, their names, and checkpoints."""
