"""What is to be predicted. Each task says how targets are read, how scores become answers, and how those are judged."""
