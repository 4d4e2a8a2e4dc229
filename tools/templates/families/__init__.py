"""One module for each family of templates. A module that lists TEMPLATES is found by itself."""
