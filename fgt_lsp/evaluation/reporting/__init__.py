"""From finished trials to figures, tables and plots."""
