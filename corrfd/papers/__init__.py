"""The face detectors of two papers: Teli's correlation filters, and Popovici, Meynet and Thiran's cascade.

docs/papers.md describes both, and compares corrfd's results with theirs.
"""
