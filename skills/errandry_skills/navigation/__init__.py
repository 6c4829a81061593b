"""The classical navigation stack: localisation and mapping, routing, local planning and tracking."""
