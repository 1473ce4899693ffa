"""What kind each statement is, how statements nest, and expressions as trees. Names mean nothing yet."""
