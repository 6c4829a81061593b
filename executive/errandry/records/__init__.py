"""Recording a run, and resuming it from its record."""
