"""The systems of two papers: Teli's correlation filters, and Popovici, Meynet and Thiran's cascade."""
