"""The findings of `check` and `verify`, in the formats that CI systems read."""
