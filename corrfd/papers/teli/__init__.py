"""M. N. Teli, Face Detection Using Correlation Filters, Colorado State University, 2013."""
