"""Reading trial files into the data of each board."""
