"""Reading and writing recordings. It needs no running graph."""
