"""Video files, through PyAV: from the container to packets, numbered frames and upright pictures."""
