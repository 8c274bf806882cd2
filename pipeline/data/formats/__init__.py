"""File formats, one in each module, and their cells. `reading.read_table` is the way in."""
