"""What can be done with the store. The API and the command line share these."""
