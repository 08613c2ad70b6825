"""Reading opencode's database and exports."""
