"""From pixels to what the filters see: pyramid, channels and patches."""
