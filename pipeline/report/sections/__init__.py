"""What a report says. Each function turns a run into a section, which may have no blocks."""
