"""The fused loop and the actor-learner loop."""
