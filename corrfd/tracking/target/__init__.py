"""Following one target of any kind, from a box that is drawn around it, without a detector."""
