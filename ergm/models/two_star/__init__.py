"""The two-star model of arXiv:1310.4164, its two other forms, and its phases."""
