"""What the two importers share: the evaluator, drafts, reports and the table of names."""
