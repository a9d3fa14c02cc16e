"""From a request to a result: the one place where config and scenario become a machine."""
