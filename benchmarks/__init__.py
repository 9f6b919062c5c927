"""`make bench`. Each topic is a module whose `main()` prints its figures beside their goals."""
