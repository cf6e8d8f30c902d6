"""What `build/` holds, and writing it. Everything that the report claims is settled by here."""
