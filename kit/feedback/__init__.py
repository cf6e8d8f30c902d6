"""What people tell the kit, by way of a spreadsheet: labels on answers, and corrections to keys."""
