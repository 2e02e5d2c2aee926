"""The panels of the window. They show the state and call it; they do no slow work."""
