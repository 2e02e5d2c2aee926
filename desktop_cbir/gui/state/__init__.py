"""What the window knows and does, without widgets. Work runs on threads; ids cross them."""
