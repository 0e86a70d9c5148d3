"""The command line. Each verb parses its arguments, calls the library and prints."""
