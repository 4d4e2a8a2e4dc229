"""Picture reading, preparation and colour."""
