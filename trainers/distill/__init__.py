"""From a network to a few rules that play as well."""
