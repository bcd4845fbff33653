"""The widgets. They paint what the models hold, and turn the user's input into commands to the models."""
