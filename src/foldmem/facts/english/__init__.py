"""Comparing English statements without a model: what they claim, and whether they agree or conflict."""
