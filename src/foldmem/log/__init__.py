"""What is done with the log: each module joins the store to the pure code for one job."""
