"""What a report says of the article, its kernels and its tables."""
