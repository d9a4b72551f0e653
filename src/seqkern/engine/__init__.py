"""The one loop that fits folds, with its nodes and its store, and the estimators that use it."""
