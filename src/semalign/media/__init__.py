"""What is read from a picture's or a video's file: its pixels, frames and metadata."""
