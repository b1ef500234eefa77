"""The OpenAI chat API, as different servers speak it."""
