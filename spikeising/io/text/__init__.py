"""For the readers: tables as people save them, and the numbers and names in their cells."""
