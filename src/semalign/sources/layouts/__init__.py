"""One reader per layout. `read(source)` gives a listing, or None for another layout."""
