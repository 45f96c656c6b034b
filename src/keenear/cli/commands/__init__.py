"""One module a command, named as the command is, each with a function `command`."""
