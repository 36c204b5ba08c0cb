"""Items from folders, tables and published layouts."""
