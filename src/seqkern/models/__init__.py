"""A trained model: its fitted steps, what turns their scores into answers, and its file."""
