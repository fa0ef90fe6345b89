"""One file a page; each has `show(selection)`."""
