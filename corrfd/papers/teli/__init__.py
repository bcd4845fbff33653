"""The filter bank of M. N. Teli.

His dissertation is "Face Detection Using Correlation Filters", Colorado State University, 2013.
"""
