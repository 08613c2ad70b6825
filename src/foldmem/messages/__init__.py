"""Messages in the shapes that providers use: parsing them, and rendering them. No I/O."""
