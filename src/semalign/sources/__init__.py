"""Items from folders, tables and published layouts.

Start at `loading`. A layout in `layouts/` lists a source's entries without opening a picture,
`screening` adds what the files hold, and the result is a `Collection` of items for search or a
`Dataset` of rows for the pipeline.

- To add a layout, write a module in `layouts/` and name its `read` in `loading.LAYOUTS`.
- To add a format of table, name its reader in `tables.formats.TABLE_READERS`.
- To add a kind of side file, see `side_files`. Formats of pictures and videos are in `media`.
"""
