"""MDPs and policies, and the flat arrays in which compiled code reads them."""
