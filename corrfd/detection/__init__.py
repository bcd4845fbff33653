"""From a frame to faces: the filter bank, its peaks and the verifier."""
