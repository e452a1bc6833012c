"""Named effects: what holidays, calendar positions, events and regressors do to the ordinary series."""
