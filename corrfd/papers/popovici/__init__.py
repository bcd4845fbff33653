"""V. Popovici, J. Meynet and J.-P. Thiran, Anisotropic Gaussian Filters for Face Class Modeling."""
