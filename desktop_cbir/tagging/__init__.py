"""From the user's tags and the photos' vectors to suggested tags, by photo id."""
