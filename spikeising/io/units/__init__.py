"""Step 2: what is known of each unit, and which units are kept."""
