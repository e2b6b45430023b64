"""Posting a review, answering threads and learning from past ones."""
