"""The book: its chapters, and the script that runs and builds them."""
