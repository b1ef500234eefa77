"""The actor that chooses which response to show, and the critic that predicts its rating."""
