"""The roles of a table's columns, and the values in their cells."""
