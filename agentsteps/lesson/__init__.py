"""Running a lesson: its command line, the catalog, printing and clean exits."""
