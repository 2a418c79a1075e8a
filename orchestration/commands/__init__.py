"""One module per command. The command line imports only the one that it runs."""
