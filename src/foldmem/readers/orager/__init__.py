"""Reading the files in the folder of orager."""
