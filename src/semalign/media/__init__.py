"""What is read from a picture's file: its pixels, its look and its metadata."""
