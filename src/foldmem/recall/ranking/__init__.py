"""Scoring a search's candidates, as a weighted sum of signals.

A score is a log-odds: one point more means e times as likely to be wanted. benchmarks/tune.py fits the weights, and
docs/benchmarks.md says what each signal is worth.
"""
