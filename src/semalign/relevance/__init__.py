"""`match`: the chance that a picture shows some words, from a prior and from captions."""
