"""What the user asks for, whether by flags, in the config file or from Python."""
