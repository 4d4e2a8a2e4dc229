"""Charts and labelled sheets, drawn as pictures."""
