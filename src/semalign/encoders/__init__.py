"""From images and texts to feature vectors."""
