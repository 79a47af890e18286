"""A reader for each way of storing tables and arrays. Each hands a `Table` on."""
