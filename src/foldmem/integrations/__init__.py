"""Ways to give memory to a model or a framework that runs outside foldmem."""
