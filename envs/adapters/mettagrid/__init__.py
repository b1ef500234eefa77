"""mettagrid's worlds."""
