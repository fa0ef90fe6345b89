"""The files that users bring and take home: one reader or writer a module, listed in `table`."""
