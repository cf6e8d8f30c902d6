"""What a desk note says happened to a record, and on what day."""
