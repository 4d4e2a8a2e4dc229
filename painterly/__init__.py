"""Artist-Inator: painting in a chosen medium and gloss."""
