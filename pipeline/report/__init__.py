"""Tables, figures and the HTML page, made from a run's folder alone."""
