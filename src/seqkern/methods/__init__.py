"""Methods as data, and the estimators that are built from them."""
