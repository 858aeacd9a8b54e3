"""The wire format, the rules of an episode, model back ends and the trajectory record."""
