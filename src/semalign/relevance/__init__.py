"""The model of whether a picture shows some words, on arrays. docs/words.md has its formulas.

`prior` judges by the encoder alone, and `likeness` by examples alone. `learner` corrects them by
what a user has said, and `model` puts the three together. `stopping` says where the matches end,
and `competition` chooses among labels. `numbers` holds all their settings.
"""
