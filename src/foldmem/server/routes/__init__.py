"""The routes, a module for each subject. A write answers with a receipt: ids and figures, never text."""
