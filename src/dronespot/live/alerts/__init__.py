"""Messages to the user, and the channels that carry them."""
