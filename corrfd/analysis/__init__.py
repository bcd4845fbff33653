"""A whole video under one plan: analysed in the background, inspected frame by frame, saved and reopened."""
