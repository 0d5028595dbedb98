"""Recording calls as a flow, and what a report shows of each."""
