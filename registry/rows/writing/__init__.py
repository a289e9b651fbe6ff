"""Writing chosen rows in a chosen order, without holding them."""
