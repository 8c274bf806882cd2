"""Running units of work: on which processes, within what memory, and never twice."""
