"""The papers' own features: dense SIFT with a codebook, LDA topics and TF-IDF."""
