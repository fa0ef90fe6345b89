"""The files that users take home, one format a module."""
