"""Teams of agents whose policies are text or rules."""
