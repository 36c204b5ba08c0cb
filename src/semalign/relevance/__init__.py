"""The model of whether a picture shows some words, on arrays. docs/words.md has its formulas.

`prior` judges by the encoder alone, `learner` corrects that by what a user has said, `model` puts
the two together, and `stopping` says where the matches end. `numbers` holds all their settings.
"""
