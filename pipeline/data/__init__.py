"""From a source to a table, from a table to a data set, and from there to splits and features."""
