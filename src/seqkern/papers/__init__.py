"""The two papers: their config, experiments, claims, tables and figures."""
