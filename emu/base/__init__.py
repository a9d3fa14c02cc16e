"""What every layer shares: errors, units, documents, the clock, events and plug-in discovery."""
