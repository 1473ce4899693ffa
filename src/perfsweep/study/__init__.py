"""What the Snakefiles of earlier releases import."""
