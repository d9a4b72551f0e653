"""Clustering and vector quantisation, in the input space and in kernel spaces."""
