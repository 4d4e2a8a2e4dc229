"""Selling and delivering a design: check, quote, proof, files, mock-up, catalogue and sequin measures."""
