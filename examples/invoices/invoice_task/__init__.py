"""An Evidence Kit task: pull the number, date and total from an invoice."""
