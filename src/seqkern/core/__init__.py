"""What every other package builds on: records, base classes, the registry, folds and tasks."""
