"""CartPole and Connect Four."""
