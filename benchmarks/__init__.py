"""`make bench`. Each topic is a module whose `main()` prints its figures, each beside its baseline or goal."""
