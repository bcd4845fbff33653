"""The boosted cascade of V. Popovici, J. Meynet and J.-P. Thiran.

Their paper is "Anisotropic Gaussian Filters for Face Class Modeling".
"""
