"""The page that shows a run: written from a record, or served while the run goes on."""
