"""The online MOSSE filter: cutting windows, their features, learning, and measuring a peak."""
