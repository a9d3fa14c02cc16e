"""The parts of a run's page. Each sums up a stream of events in bounded space."""
