"""From a picture to a sale and to production."""
